// Calls to the server.

/** The server did not answer, or is too busy: the same call may succeed later. */
export class Unavailable extends Error {}

const NO_ANSWER = "The server does not answer. Trying again…";

/** GET a route or, with `fields`, POST them. Gives the reply's JSON, or its `blob`. */
export async function call(route, { fields, signal, read = "json" } = {}) {
  const options = { signal };
  if (fields?.file) {
    Object.assign(options, { method: "POST", body: new FormData() });
    for (const [name, value] of Object.entries(fields)) options.body.set(name, value);
  } else if (fields) {
    const headers = { "Content-Type": "application/json" };
    // Half of an emoji, as a careless copy leaves it, is not valid in JSON.
    const body = JSON.stringify({ ...fields, q: fields.q.toWellFormed() });
    Object.assign(options, { method: "POST", headers, body });
  }
  const unavailable = () => Promise.reject(new Unavailable(NO_ANSWER));
  const response = await fetch(route, options).catch(unavailable);
  if (response.ok) return response[read]().catch(unavailable);
  if (response.status === 503) throw new Unavailable("The server is busy. Trying again…");
  if (response.status === 502 || response.status === 504) return unavailable(); // From a proxy.
  const { error } = await response.json().catch(() => ({ error: `Error ${response.status}` }));
  throw new Error(error.replace(/^Invalid request: /, ""));
}

/** A source of abort signals, each of which aborts the one before: only the latest call counts. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
