// What a seed holds. Each leaves most things out, so that those which it has meet each other often.
import { Dice } from './time.js';

/** The requests at which a fault strikes a host. Were all alike, the rare ones would hardly be met. */
export const AIMS = {
  any: /./,
  commit: /^write .*\.commits$/,
  record: /^write .*\.actor\./,
  mail: /\.inbox$/,
  event: /\.event\./,
  upkeep: /^(tail|purge) |\.(router|host\..*)$/,
  halt: /^write .*\.halt\.|\.machine\./,
  request: /^ask .*\.(router|turn)$/,
  archive: /\.archive\.|^purge .*\.actor\./,
  recovery: /^(tail|purge|read) .*\.commits$/,
};
export const STRIKES = ['crash', 'crash', 'starve', 'leave', 'pause', 'freeze', 'freeze', 'outlast'] as const;

export type Recipe = ReturnType<typeof recipeFrom>;

export function recipeFrom(dice: Dice) {
  const clustered = dice.chance(0.7);
  const rate = (...rates: number[]) => (dice.chance(0.6) ? dice.pick(rates) : 0);
  const onCluster = (...rates: number[]) => (clustered ? rate(...rates) : 0);
  const runs = dice.pick([0, 0, 0, 0, 1, 1, 1, 1, 1, 2]);
  const members = runs === 0 || dice.chance(0.15);
  const changes = [...(members ? ['state', 'after', 'invocation'] : []), ...(runs ? ['approving', 'receipt'] : [])];
  const aims = [
    'any',
    'commit',
    'mail',
    'event',
    'upkeep',
    'recovery',
    'request',
    ...(runs ? ['record', 'archive', 'commit'] : ['record']),
  ];
  return {
    clustered,
    weather: {
      delay: rate(0.003, 0.02),
      loss: rate(0.003, 0.02),
      staleRead: onCluster(0.05, 0.3),
      lag: onCluster(0.02, 0.1),
      falseRefusal: onCluster(0.02, 0.2),
    },
    stormMs: dice.pick([2000, 6000, 15_000]),
    hosts: dice.pick([1, 2, 2, 3]),
    skewMs: dice.pick([0, 0, 300]),
    /** How often a host is killed, frozen or asked to leave. */
    strikes: dice.pick([0, 1, 2, 4, 6]),
    aims: dice.chance(0.5) ? aims : [dice.pick(aims)],
    ways: dice.chance(0.5) ? STRIKES : [dice.pick(STRIKES)],
    runs,
    fickleness: dice.pick([0, 0.05, 0.2]),
    /** Scales the chance that a job goes wrong. */
    mishaps: dice.pick([0, 0.5, 1]),
    members,
    flood: members && dice.chance(0.25),
    pause: dice.chance(0.2),
    damage: dice.chance(0.15),
    rewind: members && dice.chance(0.25),
    /** What the next release changes. */
    change: dice.chance(0.35) ? dice.pick(changes) : undefined,
    olderFormat: dice.chance(0.12),
  };
}

/** Whether a seed's recipe has each of these, as in `flood` or `change=state`. */
export function seedHas(seed: number, wanted: string[]) {
  const recipe = recipeFrom(new Dice(seed));
  const all = { ...recipe, ...recipe.weather };
  return wanted.map((each) => each.split('=')).every(([key, value]) => (value ? String(all[key]) === value : all[key]));
}
