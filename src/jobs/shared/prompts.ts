import { readFileSync } from 'node:fs';
import { packagePath } from '../../common/package-path.js';
import type { Diagnostic } from '../../contract/diagnostic.js';
import { bullets } from '../../contract/manifest/markup.js';

/**
 * Fills in `prompts/<name>.md`. `{{key}}` stands for a value, and a section whose value is empty is left out with its
 * heading. Values are never searched for keys themselves.
 */
export function prompt(name: string, values: Readonly<Record<string, string>>): string {
  const filling = (key: string): string => {
    const value = values[key];
    if (value === undefined) throw new Error(`The prompt "${name}" was given no "${key}".`);
    return value;
  };
  const KEY = /\{\{(\w+)\}\}/g;
  const isEmpty = (section: string): boolean => {
    const keys = [...section.matchAll(KEY)].map(([, key = '']) => key);
    return section.startsWith('## ') && keys.length > 0 && keys.every((key) => filling(key) === '');
  };
  const sections = readFileSync(packagePath('prompts', `${name}.md`), 'utf8').split(/^(?=## )/m);
  return sections
    .filter((section) => !isEmpty(section))
    .map((section) => section.replace(KEY, (_, key: string) => filling(key)))
    .join('');
}

export function describeAnswers(answers: readonly { question: string; answer: string }[]): string {
  return bullets(answers.map(({ question, answer }) => `Asked: ${question}\nAnswer: ${answer}`));
}

/** A fault in a contract that an agent wrote. */
export function located({ code, file, message }: Diagnostic): string {
  return `${code} at ${file}: ${message}`;
}
