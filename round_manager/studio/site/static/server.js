// Requests to Label Studio and, through it, to the workspace. Failures come as plain sentences.

export class Failure extends Error {
  /** @param {string} message @param {number} status 0 if nothing answered. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} method @param {string} path @param {unknown} [body] A file, or JSON. */
export async function send(method, path, body) {
  const file = body instanceof Blob;
  const response = await fetch(new URL(path, location.origin), {
    method,
    headers: {
      "Content-Type": file ? "application/octet-stream" : "application/json",
      "Wound-Rounds-Page": "1",
    },
    body: file ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Failure("Wound Rounds does not answer. Check that it is running, then try again.", 0);
  });
  if (response.ok) return response;
  if (response.status === 401) throw new Failure("Your login has expired.", 401);
  const { error } = await response.json().catch(() => ({}));
  throw new Failure(error ?? `That failed (error ${response.status}). Try again.`, response.status);
}

/** @param {string} method @param {string} path @param {unknown} [body] */
export const call = async (method, path, body) => (await send(method, path, body)).json();

/** Ask the workspace. @param {string} method @param {string} path @param {unknown} [body] */
export const ask = (method, path, body) => call(method, `/review/api/${path}`, body);

/** How far this reviewer is in the open round. @returns {Promise<Progress>} */
export const progress = () => call("GET", "/review/progress");
