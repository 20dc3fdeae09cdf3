// Calls to the admin port. The token lives in this tab's storage, and leaves it only as a header.

const KEY = "usher-admin-token";

export class Unauthorized extends Error {}

export const hasToken = () => Boolean(sessionStorage.getItem(KEY));

export const setToken = (token) => sessionStorage.setItem(KEY, token.trim());

/** Moves a link's token out of the address bar, where a screenshot would show it. */
export function takeTokenFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) {
    setToken(token);
    history.replaceState(null, "", location.pathname);
  }
}

export async function call(route, method = "GET", body = undefined) {
  const token = sessionStorage.getItem(KEY) ?? "";
  if (!/^[ -~]+$/.test(token)) {
    throw new Unauthorized();
  }
  const response = await fetch(`v1/${route}`, {
    method,
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
    credentials: "omit",
    signal: AbortSignal.timeout(10_000),
  });
  if (response.status === 401) {
    throw new Unauthorized("usher refused the admin token");
  }
  const answer = await response.json();
  if (!response.ok) {
    throw new Error(answer.message);
  }
  return answer;
}
