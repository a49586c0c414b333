import type { Plan } from '../../src/machines/plan.js';
import { RunFold } from '../../src/views/run-fold.js';
import { Person } from './person.js';
import type { Program } from './program.js';
import { Rules } from './rules.js';
import type { World } from './world.js';

interface Commit {
  parent?: string;
  /** The task whose work it lands, and what that wrote. */
  task?: string;
  text?: string;
}

/** One run, with all of it that lies outside Troupe: its repository, its person and its rules. */
export class Run {
  readonly fold = new RunFold();
  /** Its own, and those of its missions. */
  readonly plans = new Map<string, Plan>();
  readonly commits = new Map<string, Commit>([['base', {}]]);
  /** Each place where a plan's ref has stood. */
  readonly positions = new Map<string, string[]>();
  readonly rules: Rules;
  readonly person: Person;

  constructor(
    world: World,
    user: Program,
    readonly plan: Plan,
  ) {
    this.plans.set(plan.id, plan);
    this.rules = new Rules(world, this);
    this.person = new Person(world, user, this);
  }

  get view() {
    return this.fold.view;
  }

  headOf(plan: string) {
    return this.positions.get(plan)?.at(-1) ?? 'base';
  }

  commit(commit: Commit) {
    const name = `${this.plan.id.slice(-4)}-c${this.commits.size}`;
    this.commits.set(name, commit);
    return name;
  }

  /** Oldest first, and without the base. */
  lineOf(head: string): string[] {
    return head === 'base' ? [] : [...this.lineOf(this.commits.get(head).parent), head];
  }
}
