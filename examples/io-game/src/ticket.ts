/** Asks the matchmaker for a ticket. An error's message is fit to show to the player. */
export async function requestTicket(matchmaker: string, name: string): Promise<string> {
  const url = new URL(`join?${new URLSearchParams({ name }).toString()}`, matchmaker);
  const response = await fetch(url, { method: "POST" }).catch(() => {
    throw new Error("The game's server cannot be reached.");
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text;
}
