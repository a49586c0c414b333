export const HEADER = [
  '| Workload | Flush | Troupe | Beside | Its figure | Ratio | Target | Holds |',
  '|---|---|--:|---|--:|--:|---|---|',
].join('\n');

export function median(samples) {
  return quantile(samples, 0.5);
}

export function ratioOf({ troupe, peer }) {
  return median(troupe) / median(peer);
}

/** How many times worse than its target a comparison is, so that 1 is just on it. */
export function shortfallOf(line) {
  const { sign, bound, ceiling } = line.target;
  if (ceiling) return median(line.troupe) / ceiling;
  return sign === '≥' ? bound / ratioOf(line) : ratioOf(line) / bound;
}

export function holds(line) {
  return line.target.sign === '<' ? shortfallOf(line) < 1 : shortfallOf(line) <= 1;
}

export function tableRow(line) {
  const { what, flush, troupe, beside, peer, unit = 'ms', target } = line;
  const cells = [
    what,
    flush === undefined ? '' : flush ? 'yes' : 'no',
    figure(troupe, unit),
    beside,
    figure(peer, unit),
    target?.ceiling ? '' : rounded(ratioOf(line)),
    target && (target.ceiling ? `≤ ${target.ceiling} ${unit}` : `${target.sign} ${rounded(target.bound)}`),
    target && (holds(line) ? 'yes' : '**no**'),
  ];
  return `| ${cells.join(' | ')} |`;
}

export function rounded(number) {
  return number.toLocaleString('en', number >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

/** The spread is the whole range of a few samples, and the middle half of many. */
function figure(samples, unit) {
  const middle = `${rounded(median(samples))} ${unit}`;
  if (samples.length === 1) return middle;
  const outside = samples.length > 20 ? 0.25 : 0;
  return `${middle} (${rounded(quantile(samples, outside))}–${rounded(quantile(samples, 1 - outside))})`;
}

function quantile(samples, share) {
  const sorted = samples.toSorted((a, b) => a - b);
  const place = share * (sorted.length - 1);
  return (sorted[Math.floor(place)] + sorted[Math.ceil(place)]) / 2;
}
