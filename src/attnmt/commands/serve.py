"""`attnmt serve`: LibreTranslate's API and a page, on the models that aliases name."""

import argparse
import gc
import os
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        action="append",
        metavar="REF",
        help="an alias, which is followed; a version, a models:/ URI or a folder. "
        "Repeat it to serve several directions (default: @champion)",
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
    parser.add_argument(
        "--keep-unsupported",
        action="store_true",
        help="return a text that no model translates, with a warning, in place of status 400",
    )


def run(args: argparse.Namespace) -> None:
    from attnmt.serving.access import KEY_VARIABLE, listen
    from attnmt.serving.app import create_app, log_to_stderr
    from attnmt.serving.connections import create_server, url_of
    from attnmt.serving.follower import Follower
    from attnmt.serving.service import Service

    key = os.environ.get(KEY_VARIABLE, "").strip() or None
    with listen(args.host, args.port, key) as listener:
        log_to_stderr()
        followers = [Follower(ref, args.device) for ref in args.model or ["@champion"]]
        server = create_server(create_app(Service(followers, args.keep_unsupported), key))
        labels = " and ".join(follower.served.label for follower in followers)
        for follower in followers:
            follower.start()
        print(f"Serving {labels} at {url_of(listener)}", flush=True)
        gc.set_threshold(50_000)  # By default, garbage would be looked for every few requests.
        # A short request needs the GIL back after each step of the network, while a long one runs.
        sys.setswitchinterval(0.0005)
        server.run([listener])
