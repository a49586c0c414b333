import { createHash } from 'node:crypto';
import { Commits } from './commits.js';
import { CALM } from './program.js';
import { type Recipe, recipeFrom } from './recipe.js';
import { Server } from './server.js';
import { Dice, START, Time } from './time.js';

/** What all the programs of one seed share. */
export class World {
  readonly time = new Time();
  readonly server = new Server(this.time);
  readonly commits = new Commits(this.server);
  readonly dice: Dice;
  readonly recipe: Recipe;
  /** When it is taken to hang. */
  deadline = START + 5 * 60_000;
  weather = CALM;
  /** Whether the faults go on. */
  isStormy = true;
  /** What was done outside Troupe, in the checker's words. */
  readonly trace: string[][] = [];
  readonly crashes: string[] = [];
  /** The kinds of fault and rare event that came about. */
  readonly kinds = new Set<string>();
  private readonly writes = createHash('sha256');

  constructor(
    seed: number,
    private readonly print?: (line: string) => void,
  ) {
    this.dice = new Dice(seed);
    this.recipe = recipeFrom(this.dice);
    this.say(JSON.stringify(this.recipe));
    for (const { readers } of this.server.streams)
      readers.add(({ seq, subject, text }) => this.wrote(`${subject} ${seq} ${text}`));
  }

  /** Of every write so far, and its time. */
  get digest() {
    return this.writes.copy().digest('hex');
  }

  mishap(probability: number) {
    return this.isStormy && this.dice.chance(probability);
  }

  note(...words) {
    this.trace.push(words.map(String));
    this.say(words.join(' '));
  }

  met(kind: string, detail = '') {
    this.kinds.add(kind);
    this.say(`${kind}: ${detail}`);
  }

  wrote(what: string) {
    this.writes.update(`${this.time.now} ${what}\n`);
    this.say(what);
  }

  say(line: string) {
    this.print?.(`${((this.time.now - START) / 1000).toFixed(3).padStart(8)} ${line}`);
  }

  /** Resolves with whether it came true in time. */
  async until(isTrue: () => unknown, ms = Infinity) {
    for (const deadline = this.time.now + ms; !isTrue(); await this.time.sleep(200))
      if (this.time.now > deadline) return false;
    return true;
  }

  /** Resolves at some moment of the storm. */
  sometime() {
    return this.time.sleep(this.dice.between(0, this.recipe.stormMs));
  }

  /** Whether all mail is handled and no job is open. */
  get isQuiet() {
    const { floor, parked } = JSON.parse(this.server.records('router').get('router') ?? '{}');
    const { jobs, waiting, isSettled } = this.commits;
    return floor === this.server.mail.end() && parked.length + jobs.size + waiting.size === 0 && isSettled;
  }
}
