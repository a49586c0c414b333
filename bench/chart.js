import { holds, rounded, shortfallOf } from './table.js';

const [WIDTH, ROW, TOP, MIDDLE] = [860, 20, 56, 590];
const PIXELS_PER_DOUBLING = 40;
const LONGEST_BAR = 200;

/** One bar for each comparison that has a target: to the left by how far it beats it, to the right by how far it misses. */
export function chart(lines) {
  const bars = lines.filter(({ target }) => target?.bound).map(bar);
  const height = TOP + bars.length * ROW + 12;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12" fill="#1f2328">
<title>Each figure beside its target</title>
<rect width="${WIDTH}" height="${height}" fill="#fff"/>
<text x="12" y="24" font-size="15" font-weight="bold">Each figure beside its target, on a logarithmic scale</text>
<text x="${MIDDLE - 8}" y="${TOP - 10}" text-anchor="end">← times better</text>
<text x="${MIDDLE + 8}" y="${TOP - 10}">times worse →</text>
${bars.join('\n')}
<path d="M${MIDDLE} ${TOP - 22}V${height - 8}" stroke="#1f2328"/>
</svg>
`;
}

function bar(line, index) {
  const y = TOP + index * ROW;
  const shortfall = shortfallOf(line);
  const length = Math.round(Math.min(Math.abs(Math.log2(shortfall)) * PIXELS_PER_DOUBLING, LONGEST_BAR));
  const label = `${line.what}${line.flush ? ', flushed' : ''} · ${line.beside}`.replaceAll('`', '');
  const [x, colour, times, place] = holds(line)
    ? [MIDDLE - length, '#0969da', 1 / shortfall, `x="${MIDDLE + 6}"`]
    : [MIDDLE, '#bc4c00', shortfall, `x="${MIDDLE - 6}" text-anchor="end"`];
  return [
    `<text x="12" y="${y + 11}">${label}</text>`,
    `<rect x="${x}" y="${y}" width="${length}" height="14" fill="${colour}"/>`,
    `<text ${place} y="${y + 11}">${rounded(times)}</text>`,
  ].join('');
}
