// Talks to `cairn view`. Paths are relative, which keeps the token in them.

const GONE =
  "The viewer does not answer. Start `cairn view` again, and open the URL that it prints.";

// The drawing is the only markup that the page takes in. The server has escaped all text in it.
const asIs = { createHTML: (markup) => markup };
const drawings = globalThis.trustedTypes?.createPolicy("drawing", asIs) ?? asIs;

async function request(path, options) {
  const reply = await fetch(path, options).catch(() => Promise.reject(new Error(GONE)));
  if (!reply.ok) throw new Error((await reply.json()).detail);
  return reply;
}

const json = async (path) => (await request(path)).json();

export const readListing = () => json("runs");

export const readVerdict = () => json("verdict");

export const readAccount = (file) => json(`runs/${file}`);

export const readTranscript = (file, session, after) =>
  json(`runs/${file}/sessions/${encodeURIComponent(session)}?after=${after}`);

export async function readDrawing(file) {
  const markup = drawings.createHTML(await (await request(`runs/${file}/drawing`)).text());
  return new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
}

export const intervene = (file, intervention) =>
  request(`runs/${file}/interventions`, { method: "POST", body: JSON.stringify(intervention) });

/** A hidden tab does not listen: it would use up one of the browser's six connections. */
export function listen(onPulse, onError) {
  let source;
  const follow = () => {
    source?.close();
    if (document.hidden && source) return;
    source = new EventSource("changes");
    source.onmessage = (message) => onPulse(JSON.parse(message.data));
    source.onerror = () => onError(new Error(GONE));
  };
  document.addEventListener("visibilitychange", follow);
  follow();
}
