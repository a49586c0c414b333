import { TroupeError } from '../common/errors.js';
import { shellWord } from '../common/shell-word.js';
import { ContractError } from '../contract/diagnostic.js';
import { projectFolder } from '../contract/imports/project-folder.js';
import { isProse } from '../contract/imports/prose.js';
import { cleanText, readText } from '../contract/source/text.js';
import { checkedWords, LONGEST_GOAL } from '../machines/goal/words.js';
import { projectRoot } from './contract-file.js';

/** The text of `--goal-file`. YAML and JSON are refused, so that no model guesses at a faulty contract. */
export async function readGoalFile(file: string, program: string): Promise<string> {
  if (file === '') throw new TroupeError('usage', '--goal-file is empty. Name a Markdown or text file.');
  const root = projectRoot();
  const example = `For example: \`${program} ${shellWord(`Carry out the plan in ${file}`)}\`.`;
  const text = await readText(file).then(
    (read) => cleanText(read, file),
    (error: unknown) => {
      if (!(error instanceof ContractError) || error.errors[0]?.code !== 'too-large') throw error;
      throw new TroupeError(
        'too-large',
        `${file} is far too large for a goal. Commit it, and name it in one. ${example}`,
      );
    },
  );
  if (!isProse(file, text)) {
    const reading = await (await import('../contract/read.js')).readContractText(text, file, { root, solo: true });
    if (!reading.ok) throw new ContractError(reading.errors, reading.warnings);
    const advice = `It needs no planner: type \`${program} run ${shellWord(file)}\`.`;
    throw new TroupeError('usage', `--goal-file takes Markdown or plain text, and ${file} is YAML or JSON. ${advice}`);
  }
  const folder = projectFolder(root, file);
  const note = folder && text.trim() && `\n\nThis is for the project in ${folder}/, and names paths from that folder.`;
  try {
    return checkedWords(`goal in ${file}`, text.trim() + note, LONGEST_GOAL);
  } catch (error) {
    if (!(error instanceof TroupeError) || error.code !== 'too-large') throw error;
    throw new TroupeError('too-large', `${error.message} ${example}`);
  }
}

/** Whether a file is Markdown or plain text that no importer knows. Any fault of it is left to be found as a contract's. */
export async function holdsGoal(file: string): Promise<boolean> {
  if (!/\.(md|markdown|txt)$/i.test(file)) return false;
  const text = cleanText(await readText(file), file);
  if (!isProse(file, text) || text.trim() === '') return false;
  const reading = await (await import('../contract/read.js')).readContractText(text, file, {
    root: projectRoot(),
    solo: true,
  });
  return !reading.ok && reading.errors[0]?.code === 'unknown-plan';
}
