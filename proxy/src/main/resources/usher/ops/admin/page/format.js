// Numbers and names, as people read them.

/** Spells out what is invisible or would reorder text, so that one name cannot pass for another. */
export const printable = (text) =>
  text.replace(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.codePointAt(0).toString(16).padStart(4, "0")}`,
  );

export const count = (value) =>
  value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });

export const percent = (fraction) => `${(fraction * 100).toFixed(1)}%`;

export function bytes(value) {
  const units = ["B", "kB", "MB", "GB"];
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(1, value)) / 3));
  return `${count(value / 1000 ** unit)} ${units[unit]}`;
}

export function duration(seconds) {
  if (seconds < 0.9995) return `${count(seconds * 1000)} ms`;
  if (seconds < 90) return `${count(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return `${count(seconds / 3600)} h`;
}
