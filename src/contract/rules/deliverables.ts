import type { Output } from '../model.js';
import { pathKey } from '../paths/normalise.js';
import { type Fault, fault, quote } from '../source/source.js';
import type { Entry } from '../validation/entry.js';

const STAGE = 'review|summary|interface[-_ ]doc|test[-_ ]report';
const STAGE_TYPE = new RegExp(`^(${STAGE})$`, 'i');
const STAGE_FILE = new RegExp(`(^|/)(${STAGE})\\.(md|markdown|txt|rst|adoc)$`, 'i');
const STAGE_LIKE_FILE = new RegExp(`(^|[/_.-])(${STAGE})([_.-][^/]*)?\\.(md|markdown|txt|rst|adoc)$`, 'i');
const RELAY_WORDS =
  /\b(?:(?:first|second|other) half|part (?:2|two)|continu(?:e|es|ing|ation)|pick up where|the rest of|finish (?:off|what))\b|[前后]半|继续|接着|剩余部分/i;
const CUT_BY_DELIVERABLE =
  'Cut by deliverable: each task should be of use when handed over alone, so fold this step into the task that it follows. If it is a deliverable, set `standalone: true`.';
const ONE_OWNER =
  'A file has one owner. Merge the tasks, or have the later one depend on the first and list the file under `allowed_paths`.';

export function* duplicateOutputs(entries: Entry[], advice = ONE_OWNER): Generator<Fault> {
  const firsts = new Map<string, Entry>();
  for (const entry of entries) {
    for (const [index, { file }] of entry.task.outputs.entries()) {
      const first = firsts.get(pathKey(file));
      if (!first) {
        firsts.set(pathKey(file), entry);
        continue;
      }
      const who = first === entry ? `twice by ${entry.label}` : `by both ${first.label} and ${entry.label}`;
      yield fault(
        'duplicate-output',
        entry.at('outputs', index, 'file'),
        `the output ${quote(file)} is named ${who}`,
        first === entry ? 'List it once.' : advice,
      );
    }
  }
}

/** An output that another needs as its folder. */
export function* nestedOutputs(entries: Entry[]): Generator<Fault> {
  const outputs = entries.flatMap((entry) =>
    entry.task.outputs.map(({ file }, index) => ({ key: `${pathKey(file)}/`, file, entry, index })),
  );
  // In this order, all that lies under a path comes right after it.
  outputs.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)));
  let above: (typeof outputs)[number] | undefined;
  for (const output of outputs) {
    const { key, file, entry, index } = output;
    if (!above || !key.startsWith(above.key)) above = output;
    else if (key !== above.key)
      yield fault(
        'duplicate-output',
        entry.at('outputs', index, 'file'),
        `the output ${quote(file)} of ${entry.label} needs a folder ${quote(above.file)}, which ${above.entry.label} names as a file`,
        'Rename one of them, or list the folder under `allowed_paths`.',
      );
  }
}

export function* stageRelays(entries: Entry[]): Generator<Fault> {
  for (const { label, at } of entries.filter(isStage)) {
    const problem = `${label} only reviews or describes another task's work, so it is a stage and no deliverable`;
    yield fault('stage-relay', at('outputs', 0), problem, CUT_BY_DELIVERABLE);
  }
}

export function* possibleRelays(entries: Entry[]): Generator<Fault> {
  for (const { task, label, at } of entries.filter((entry) => mayBeStage(entry) && !isStage(entry))) {
    const words = RELAY_WORDS.exec(task.description)?.[0];
    if (words) {
      const problem = `${label} says ${quote(words)}, which suggests one deliverable cut into stages`;
      yield fault('possible-relay', at('description'), problem, CUT_BY_DELIVERABLE);
    } else if (
      task.outputs.length > 0 &&
      task.outputs.every((output) => isStageOutput(output) || STAGE_LIKE_FILE.test(output.file))
    ) {
      const problem = `${label} seems only to report on another task's work`;
      yield fault('possible-relay', at('outputs', 0), problem, CUT_BY_DELIVERABLE);
    }
  }
}

function mayBeStage({ task, isBroken }: Entry): boolean {
  return task.dependsOn.length > 0 && !task.standalone && !isBroken('standalone');
}

function isStage(entry: Entry): boolean {
  return mayBeStage(entry) && entry.task.outputs.length > 0 && entry.task.outputs.every(isStageOutput);
}

function isStageOutput({ file, type }: Output): boolean {
  return STAGE_TYPE.test(type ?? '') || STAGE_FILE.test(file);
}
