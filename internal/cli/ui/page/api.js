/** @import {Frame} from "./types.js" */

// Unlike a cookie, sessionStorage belongs to one port.
const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  sessionStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname + location.search);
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
  if (!response.ok) throw new Error((await response.text()).trim());
  return response;
}

/**
 * Reads path, or posts a body to it.
 * @template T
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export async function call(path, body) {
  return (await request(path, body ? { method: "POST", body: JSON.stringify(body) } : {})).json();
}

/**
 * Yields the frames of a set until the connection ends. The first is whole.
 * @param {string} set
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Frame>}
 */
export async function* frames(set, signal) {
  const { body } = await request("frames?set=" + encodeURIComponent(set), { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; (part = await reader?.read()) && !part.done; ) {
    const lines = part.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}
