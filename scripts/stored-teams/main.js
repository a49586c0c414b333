// Writes test/fixtures/format-N with the code of a built release: `node scripts/stored-teams/main.js FOLDER`.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir, hostname, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { brotliCompressSync } from 'node:zlib';
import { defaultServer } from '../../chaos/binaries.js';
import { formatOf } from '../../chaos/release.js';
import { FIXTURES, holdings } from '../../test/fixtures/stored/read.js';
import { record } from './record.js';
import { loadRelease } from './release.js';
import { scenarios } from './scenarios.js';

// The escort and the lookout would need a stored forge as well. Only their shapes are recorded.
const DURABLE_MACHINES = ['leader', 'member', 'limits', 'goal', 'run', 'assignment', 'admission', 'queue'];
// What it takes to load and open a team, counted in writes that are left to do.
const COST_OF_A_CUT = 150;

if (!process.argv[2]) throw new Error('Name the folder of a built release.');
const source = resolve(process.argv[2]);
const format = formatOf(source);
const folder = join(FIXTURES, `format-${format}`);
if (existsSync(folder)) throw new Error(`${folder} exists, and a released format's teams are never written again.`);
Object.assign(process.env, { USER: 'tester', TROUPE_NATS_SERVER: defaultServer() });
const release = await loadRelease(source);

const teams = [];
for (const [name, scenario] of Object.entries(scenarios)) {
  const team = await record(name, scenario, release);
  const text = team.writes.map((write) => write.text).join();
  const own = [homedir(), tmpdir(), source, FIXTURES, `"${hostname()}"`].find((word) => text.includes(word));
  if (own) throw new Error(`The team ${name} holds ${own}, which belongs to this machine.`);
  const held = holdings(team.writes);
  teams.push({
    ...team,
    format,
    cuts: [],
    places: team.places.map((place) => ({ ...place, holds: held[place.writes] })),
  });
  console.log(`${name}: ${team.writes.length} writes, ${team.places.length} places to cut`);
}

const covered = new Set();
chooseCuts((what) => /^(state|has) /.test(what), { quick: true });
chooseCuts(() => true, { quick: false });
console.log([...covered].sort().join('\n'));
// A scenario may add no word to that list, and still store plans and progress of a kind of its own.
for (const { cuts, places } of teams.filter(({ cuts }) => cuts.length === 0)) {
  const { writes, refs, end } = places[places.length >> 1];
  cuts.push({ writes, refs, end, adds: ['half-way'], quick: false });
}
// The first message leaves `new`, so it is stored only by a release that stores a machine which failed on that.
const states = release.storableStates(DURABLE_MACHINES).filter((state) => !/ new$/.test(state) || covered.has(state));
const missing = states.filter((state) => !covered.has(state));
if (missing.length > 0) throw new Error(`No scenario reaches ${missing.join(', ')}.`);

mkdirSync(folder);
writeFileSync(join(folder, 'states.txt'), `${states.join('\n')}\n`);
for (const { places: _, ...team } of teams)
  writeFileSync(join(folder, `${team.name}.json.br`), brotliCompressSync(JSON.stringify(team)));
console.log(`Wrote ${folder}. Pin its sum in test/bus/stored-teams.test.ts.`);

/** Takes the cut that adds most for the work that it leaves, until none adds anything that is wanted. */
function chooseCuts(isWanted, marks) {
  for (;;) {
    const offers = teams.flatMap((team) =>
      team.places.map((place) => {
        const adds = [...place.holds].filter((what) => isWanted(what) && !covered.has(what));
        return { team, place, adds, worth: adds.length / (COST_OF_A_CUT + place.left) };
      }),
    );
    const { team, place, adds } = offers.reduce((best, offer) => (offer.worth > best.worth ? offer : best));
    if (adds.length === 0) return;
    for (const what of place.holds) covered.add(what);
    team.cuts.push({ writes: place.writes, refs: place.refs, end: place.end, adds, ...marks });
  }
}
