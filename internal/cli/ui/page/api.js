/** @import {Frame} from "./types.js" */

// The server gives up on a decision, and on a read, before these do. It sends a frame every five seconds.
const answerTimeout = 90_000;
const readTimeout = 360_000;
const silenceTimeout = 15_000;

// Unlike a cookie, sessionStorage belongs to one port.
const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  sessionStorage.setItem("token", given);
  history.replaceState(history.state, "", location.pathname + location.search);
}
addEventListener("hashchange", () => location.reload());

/**
 * @param {string} path
 * @param {RequestInit} init
 */
async function request(path, init) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const response = await fetch("api/" + path, { ...init, headers }).catch(() => {
    throw new Error("`sluice ui` does not answer: start it again, and open the address that it prints");
  });
  if (!response.ok) throw Object.assign(new Error((await response.text()).trim()), { name: "Refusal" });
  return response;
}

/**
 * Reads path, or posts a body to it.
 * @template T
 * @param {string} path
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export async function call(path, body, signal) {
  const timeout = AbortSignal.timeout(body ? answerTimeout : readTimeout);
  const init = { signal: signal ? AbortSignal.any([signal, timeout]) : timeout };
  return (await request(path, body ? { ...init, method: "POST", body: JSON.stringify(body) } : init)).json();
}

/**
 * Yields the frames of a set until the connection ends or falls silent. The first is whole.
 * @param {{set: string, site: string}} place
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Frame>}
 */
export async function* frames(place, signal) {
  const silence = new AbortController();
  let timer = setTimeout(() => silence.abort(), silenceTimeout);
  try {
    const { body } = await request("frames?" + new URLSearchParams(place), { signal: AbortSignal.any([signal, silence.signal]) });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let part; (part = await reader?.read()) && !part.done; ) {
      clearTimeout(timer);
      timer = setTimeout(() => silence.abort(), silenceTimeout);
      const lines = part.value.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      for (const line of lines) yield JSON.parse(line);
    }
  } finally {
    clearTimeout(timer);
  }
}
