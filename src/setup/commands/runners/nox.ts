import { shellWord } from '../../../common/shell-word.js';
import { type ProjectFiles, pathFrom } from '../../project-files.js';
import { optionValues, partAt } from '../model.js';
import { closingBracket } from '../shell.js';
import type { Runner } from './runner.js';

export const nox: Runner = {
  makesEnvironments: true,

  called({ program, args, dir }, { files }) {
    if (program !== 'nox') return undefined;
    const sessions = read(files, dir);
    const named = optionValues(args, '-s', '-e', '--session', '--sessions').map((name) => name.replace(/-[\d$].*/, ''));
    const names = named.length === 0 || named.some((name) => name.includes('$')) ? [...sessions.keys()] : named;
    const file = pathFrom(dir, 'noxfile.py');
    return names
      .filter((name) => sessions.has(name))
      .map((name) => ({ name: '', file, dir, scripts: sessions.get(name) ?? [] }));
  },

  offered(dir, survey) {
    const launch = partAt(survey, 'python', dir)?.launch?.('nox') ?? 'nox';
    const file = pathFrom(dir, 'noxfile.py');
    return [...read(survey.files, dir).keys()].map((name) => ({ name, file, command: `${launch} -s ${name}` }));
  },
};

/** The calls of `session.run` in each session. Only arguments that are plain strings are known. */
function read(files: ProjectFiles, dir: string): Map<string, string[]> {
  const sessions = files
    .text(dir, 'noxfile.py')
    .split(/^@(?:nox\.)?session\b/m)
    .slice(1);
  return new Map(
    sessions.map((text) => {
      const scripts = [...text.matchAll(/^( *)session\.run\(/gm)].map(({ 0: start, 1: indent = '', index }) => {
        const open = index + start.length - 1;
        const args = text
          .slice(open + 1, closingBracket(text, open))
          .replace(/\b\w+=[\s\S]*/, (rest) =>
            /^\w+=.*["']/.test(rest) && !/^(env|external|silent)=/.test(rest) ? rest : '',
          );
        const words = (args.match(/(?:"[^"]*"|'[^']*'|[^,\s])+/g) ?? []).filter(
          (arg) => !/^\*(session\.)?posargs$/.test(arg),
        );
        const script = words
          .map((word) => (/^("[^"]*"|'[^']*')$/.test(word) ? shellWord(word.slice(1, -1)) : '$_'))
          .join(' ');
        return indent.length > 4 ? `${script} || true` : script;
      });
      return [/^def (\w+)/m.exec(text)?.[1] ?? '', scripts];
    }),
  );
}
