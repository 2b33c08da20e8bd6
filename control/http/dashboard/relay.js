// Reads the relay's pages. Paths are relative, so that a proxy may serve them under a prefix.

const TIMEOUT_MS = 10000;

export const storedToken = () => sessionStorage.getItem("token");
export const storeToken = (token) => sessionStorage.setItem("token", token);

// Gives null for what does not exist. If there was an answer, an error has its `status` and its words.
export async function read(path, query = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, {
    headers: storedToken() ? { Authorization: `Bearer ${storedToken()}` } : {},
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.status === 404) return null;
  if (response.ok) return response.json();
  // A proxy's refusal is not JSON.
  const { message } = await response.json().catch(() => ({}));
  const { status, statusText } = response;
  throw Object.assign(new Error(message ?? `HTTP ${status} ${statusText}`), { status });
}

export const reasonOf = (error) => (error.status ? error.message : "The relay does not answer");

// On a slow link, calls would pile up. Those that come while `work` runs become one more run.
export function oneAtATime(work) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    while (isWanted && !isRunning) {
      [isRunning, isWanted] = [true, false];
      await work().finally(() => (isRunning = false));
    }
  };
}
