// How figures are written.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const twoDigits = (number) => String(Math.floor(number)).padStart(2, "0");

export function duration(seconds) {
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${twoDigits(whole % 60)}s`;
  return `${Math.floor(whole / 3600)}h ${twoDigits((whole % 3600) / 60)}m`;
}

export const tokens = (count) => `${compact.format(count).replace("K", "k")} tokens`;

export const dollars = (cost) => `$${cost.toFixed(cost < 0.1 ? 4 : 2)}`;

export const plural = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const words = (name) => name.replaceAll("_", " ");

/** What the task's scorers said of an answer. */
export function scoresOf({ scores = {}, explanation }) {
  const values = Object.entries(scores).map(([name, value]) => `${name}: ${value}`);
  return [values.join(", "), explanation].filter(Boolean).join("\n");
}
