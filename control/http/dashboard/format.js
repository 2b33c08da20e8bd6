// Numbers as people read them.

const threeDigits = (number) => String(Number(number.toPrecision(3)));

function scaled(number, units) {
  return number >= 999.5 && units.length > 1
    ? scaled(number / 1000, units.slice(1))
    : threeDigits(number) + units[0];
}

export const whole = (number) => number.toLocaleString("en");
export const brief = (number) => scaled(number, ["", "k", "M", "G"]);
export const bitRate = (bits) => scaled(bits, [" bit/s", " kbit/s", " Mbit/s", " Gbit/s"]);
export const microseconds = (us) => scaled(us, [" µs", " ms", " s"]);
export const percent = (fraction) => `${Number((100 * fraction).toFixed(1))}%`;
export const words = (name) => name.replace(/_/g, " ");

export function duration(seconds) {
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60]
    .map(Math.floor);
  if (days) return `${days}d ${hours}h`;
  if (hours) return `${hours}h ${minutes}m`;
  const rest = Math.floor(seconds % 60);
  if (minutes) return rest ? `${minutes}m ${rest}s` : `${minutes}m`;
  return `${rest}s`;
}
