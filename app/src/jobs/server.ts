// Calls to app/server.
const token = new URLSearchParams(location.search).get("token") ?? "";

export async function ask<Answer>(name: string, request: object = {}): Promise<Answer> {
  const response = await fetch(`api/${name}?token=${encodeURIComponent(token)}`, {
    method: "POST",
    body: JSON.stringify(request),
  }).catch(() => {
    throw new Error("rayfit app has stopped. Start it again, and open its new address.");
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as Answer;
}

/** Starts `work`, and shows why if it fails. */
export function attempt(place: HTMLElement, work: () => Promise<unknown>): void {
  place.textContent = "";
  work().catch(
    (error: unknown) => (place.textContent = error instanceof Error ? error.message : String(error)),
  );
}
