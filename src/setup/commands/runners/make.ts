import { shellWord } from '../../../common/shell-word.js';
import { type ProjectFiles, pathFrom } from '../../project-files.js';
import { optionValues } from '../model.js';
import { closingBracket, shellCommands } from '../shell.js';
import { TEST_PROGRAM } from '../tools.js';
import { exportsIn, type Runner } from './runner.js';

const NAMES = ['GNUmakefile', 'makefile', 'Makefile'];
const BUILT_IN = { MAKE: 'make', CC: 'cc', CXX: 'c++', RM: 'rm -f', AR: 'ar', CURDIR: '.', PWD: '.' };
const MOST_EXPANSIONS = 500;

interface Rule {
  needs: string[];
  recipe: string[];
}

interface Makefile {
  variables: Map<string, string>;
  rules: Map<string, Rule>;
  /** The rules whose target has a `%`. */
  patterns: Map<string, Rule>;
}

const parsed = new WeakMap<ProjectFiles, Map<string, Makefile>>();

export const make: Runner = {
  called({ program, args, dir: from }, { files }) {
    if (program !== 'make' && program !== 'gmake') return undefined;
    const dir = pathFrom(from, ...optionValues(args, '-C', '--directory'));
    const file = files.first(dir, [...optionValues(args, '-f', '--file'), ...NAMES]);
    if (!file) return [];
    const makefile = read(files, file, dir);
    const { rules, variables: own } = makefile;
    const given = args.flatMap((arg) => (/^\w+=/.test(arg) ? [arg.split(/=(.*)/s, 2) as [string, string]] : []));
    const variables = new Map([...own, ...given]);
    const named = args.filter(
      (arg, index) => !/^-|=|^\d+$/.test(arg) && !/^(-C|-f|--directory|--file)$/.test(args[index - 1] ?? ''),
    );
    const goals = named.length > 0 ? named : [own.get('.DEFAULT_GOAL') ?? [...rules.keys()][0] ?? ''];
    const implied = (name: string): string[] => impliedBy(name, { ...makefile, variables });
    if (!goals.every((name) => rules.has(name) || implied(name).length > 0)) return [];
    return goals.map((name) => {
      const recipe = rules.has(name) ? recipeOf(name, rules.get(name), variables) : implied(name);
      const before = rules.get(name)?.needs.filter((need) => rules.has(need)) ?? [];
      const { makes, runs } = ownProgram(name, recipe);
      const isPhony = files
        .text(file)
        .match(/^\.PHONY *:.*/gm)
        ?.some((line) => line.split(/[\s:]/).includes(name));
      const scripts = [...before.map((need) => `make ${shellWord(need)}`), ...recipe];
      const mayRun = [...exportsIn(files.text(file), name), ...implied(name)];
      return { name, file, dir, scripts, mayRun, runsOnlyOnce: makes && runs && !isPhony };
    });
  },

  offered(dir, { files }) {
    const file = files.first(dir, NAMES);
    if (!file) return [];
    const { rules, variables } = read(files, file, dir);
    const targets = [...rules.keys()].map((name) => ({ name, file, command: `make ${shellWord(name)}` }));
    // A rule may be named after the program that holds the tests, and may only compile it.
    const programs = targets.flatMap(({ name, command }) => {
      if (!TEST_PROGRAM.test(`./${name}`) || !/^[\w/-]+$/.test(name)) return [];
      const { makes, runs } = ownProgram(name, recipeOf(name, rules.get(name), variables));
      return makes ? { name: 'unit', file, command: runs ? command : `${command} && ./${name}` } : [];
    });
    return [...targets, ...programs];
  },
};

/** What pattern rules may run for a target and for what it needs. Each is taken once, whether or not make would pick it. */
function impliedBy(goal: string, { rules, patterns, variables }: Makefile): string[] {
  const scripts: string[] = [];
  const left = new Map(patterns);
  const names = new Set([goal, ...(rules.get(goal)?.needs ?? [])]);
  for (const name of names) {
    if (rules.get(name)?.recipe.length) continue;
    for (const [pattern, rule] of left) {
      const [start = '', end = ''] = pattern.split('%');
      const stem = name.slice(start.length, name.length - end.length);
      if (!stem || name !== start + stem + end) continue;
      left.delete(pattern);
      const needs = rule.needs.map((need) => need.replace('%', () => stem));
      for (const need of needs) names.add(need);
      scripts.push(...needs.flatMap((need) => (rules.has(need) ? `make ${shellWord(need)}` : [])));
      scripts.push(...recipeOf(name, rule, variables, stem));
    }
  }
  return scripts;
}

function recipeOf(name: string, rule: Rule | undefined, variables: Makefile['variables'], stem = '$*'): string[] {
  return (rule?.recipe ?? []).map((line) =>
    expand(
      line.replace(/\$[@*]/g, (found) => (found === '$@' ? name : stem)),
      variables,
    )
      .replace(/^[\s@+]+/, '')
      .replace(/^-@?(.*)/, '$1 || true'),
  );
}

/** What a recipe does with the program that has its rule's name. */
function ownProgram(name: string, recipe: string[]): { makes: boolean; runs: boolean } {
  const commands = recipe.flatMap(shellCommands).map(({ words }) => words);
  return {
    makes: commands.some((words) => optionValues(words, '-o').some((made) => pathFrom(made) === name)),
    runs: commands.some((words) => words.includes(`./${name}`) && !words.includes('-o') && words[0] !== 'echo'),
  };
}

/** Both sides of a condition count, and a variable keeps its first value, unless that is for a special case. */
function read(files: ProjectFiles, file: string, dir: string): Makefile {
  const known = parsed.get(files) ?? new Map<string, Makefile>();
  parsed.set(files, known);
  const found = known.get(file);
  if (found) return found;
  const makefile: Makefile = { variables: new Map(), rules: new Map(), patterns: new Map() };
  known.set(file, makefile);
  const { variables, rules, patterns } = makefile;
  const words = (text: string): string[] => expand(text, variables).split(/\s+/).filter(Boolean);
  const special = new Set<string>();
  const paths = new Set([file]);
  for (const path of paths) {
    let recipes: string[][] = [];
    const branches: string[] = [];
    const text = files.text(path).replace(/\\\n[ \t]*/g, ' ');
    for (const [, name = '', body = ''] of text.matchAll(/^define +(\S+).*\n([\s\S]*?)^endef/gm))
      variables.set(name, body);
    for (const whole of text.replace(/^define [\s\S]*?^endef/gm, '').split('\n')) {
      if (whole.startsWith('\t')) {
        for (const recipe of recipes) recipe.push(whole);
        continue;
      }
      const line = whole.replace(/#.*/, '').trim();
      if (/^(else|endif)\b/.test(line)) branches.pop();
      if (/^(if|else)(n?(eq|def))?\b/.test(line)) branches.push(line);
      const [, name, operator, value = ''] = /^(?:export |override )?([\w.-]+)\s*([:?+!]*=)\s*(.*)/.exec(line) ?? [];
      const [, targets, needs = '', inline] = /^([^:=]+)::?([^;=]*)(?:;(.*))?$/.exec(line) ?? [];
      if (name && operator === '+=') variables.set(name, `${variables.get(name) ?? ''} ${value}`);
      else if (name && (!variables.has(name) || special.delete(name))) {
        const isSpecial = branches.some((branch) => /^(else )?if(eq|def)\b/.test(branch));
        if (isSpecial) special.add(name);
        if (!isSpecial || !Object.hasOwn(BUILT_IN, name))
          variables.set(name, operator === '!=' ? `$(shell ${value})` : value);
      } else if (/^-?include /.test(line)) for (const each of words(line).slice(1)) paths.add(pathFrom(dir, each));
      else if (!name && targets) {
        recipes = words(targets).flatMap((target) => {
          if (/^\.[A-Za-z_.]+$/.test(target)) return [];
          const list = target.includes('%') ? patterns : rules;
          const rule = list.get(target) ?? { needs: [], recipe: [] };
          list.set(target, rule);
          rule.needs.push(...words(needs));
          if (inline) rule.recipe.push(inline);
          return [rule.recipe];
        });
      }
    }
  }
  return makefile;
}

/** Into shell text, in which what only make can work out is a variable of the shell's. */
function expand(text: string, variables: ReadonlyMap<string, string>, budget = { left: MOST_EXPANSIONS }): string {
  let result = '';
  for (let at = 0; at < text.length; at++) {
    const close = text[at] === '$' && /[({]/.test(text.charAt(at + 1)) ? closingBracket(text, at + 1) : -1;
    if (close < 0) {
      result += text[at];
      if (text.startsWith('$$', at)) at++;
      continue;
    }
    result += budget.left-- > 0 ? expand(meaningOf(text.slice(at + 2, close), variables), variables, budget) : '$_';
    at = close;
  }
  return result;
}

function meaningOf(reference: string, variables: ReadonlyMap<string, string>): string {
  const [, name, rest = ''] = /^([\w-]+)\s+(.*)/s.exec(reference) ?? [];
  if (!name)
    return (
      variables.get(reference) ??
      new Map(Object.entries(BUILT_IN)).get(reference) ??
      (/^\d$|[:$]/.test(reference) ? '$_' : '')
    );
  if (name === 'shell') return /^(?:which|command -v) ([\w.-]+)/.exec(rest)?.[1] ?? `$$(${rest})`;
  if (name === 'foreach')
    return rest.replace(/^([^,]*),[^,]*,(.*)/s, (_, each: string, body: string) =>
      body.replaceAll(`$(${each.trim()})`, '$_'),
    );
  if (name === 'call') return variables.get(rest.split(',')[0]?.trim() ?? '') ?? '$_';
  return name === 'info' || name === 'warning' ? '' : '$_';
}
