"""`attnmt serve`: LibreTranslate's API and a page, on the model that an alias names."""

import argparse
import gc
import os


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default="@champion",
        metavar="REF",
        help="an alias, which is followed; a version, a models:/ URI or a folder "
        "(default: %(default)s)",
    )
    parser.add_argument(
        "--port", type=int, default=8000, metavar="N", help="0 picks a free one (default: 8000)"
    )
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="beyond loopback, set an API key in ATTNMT_API_KEY (default: %(default)s)",
    )
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or mps (default: auto)")


def run(args: argparse.Namespace) -> None:
    from attnmt.serving.access import KEY_VARIABLE, listen
    from attnmt.serving.app import create_app, create_server, log_to_stderr, url_of
    from attnmt.serving.follower import Follower

    key = os.environ.get(KEY_VARIABLE, "").strip() or None
    with listen(args.host, args.port, key) as listener:
        log_to_stderr()
        follower = Follower(args.model, args.device)
        follower.start()
        server = create_server(create_app(follower, key))
        print(f"Serving {follower.served.label} at {url_of(listener)}", flush=True)
        gc.set_threshold(50_000)  # By default, garbage would be looked for every few requests.
        server.run([listener])
