// Reads the relay's pages. Paths are relative, so that a proxy may serve them under a prefix.

const TIMEOUT_MS = 3000;

export const storedToken = () => sessionStorage.getItem("token");
export const storeToken = (token) => sessionStorage.setItem("token", token);

// Gives null for what does not exist. An error has the answer's `status`, if there was an answer,
// and for a 403 the relay's own reason as its message.
export async function read(path, query = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, {
    headers: storedToken() ? { Authorization: `Bearer ${storedToken()}` } : {},
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.status === 404) return null;
  if (response.ok) return response.json();
  const reason = response.status === 403 ? (await response.json()).message : response.statusText;
  throw Object.assign(new Error(reason), { status: response.status });
}
