// One file of the review: whose it is, what vouches for it, and what has been said on it.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { counted } from '../../../common/counted.js';
import type { ReviewedFile } from '../../../team/review/review.js';
import type { DiffLine } from '../../../views/diff-lines.js';
import type { Place } from '../../../views/threads.js';
import type { TaskDetail, TaskRow } from '../../protocol.js';
import { FileCard } from '../change/file.js';
import type { Margin } from '../change/lines.js';
import { useLoaded } from '../requests.js';
import { linkTo } from '../route.js';
import { Cautions } from '../task/cautions.js';
import { EvidenceList } from '../widgets/evidence.js';
import { Await, Mark } from '../widgets/parts.js';
import { Some } from '../widgets/some.js';
import type { Pending } from './pending.js';
import type { Scope, Talk } from './scope.js';
import { TalkAt } from './thread.js';

interface Props {
  file: ReviewedFile;
  talk: Talk;
  scope: Scope;
  isOpen: boolean;
  setOpen(isOpen: boolean): void;
  /** `changed` if it was viewed, and has changed since. */
  viewed: boolean | 'changed';
  setViewed(isViewed: boolean): void;
}

export function ReviewFile({ file, talk, scope, isOpen, setOpen, viewed, setViewed }: Props): VNode {
  const { path, owner } = file;
  const { pending, head, canComment } = scope;
  const tasks = file.tasks.flatMap((id) => scope.tasks.get(id) ?? []);
  useEffect(() => (viewed === 'changed' ? setOpen(true) : undefined), [viewed]);
  const blobOn = (side: Place['side']): string | undefined => (side === 'old' ? file.oldId : file.newId);
  // A draft's line is known only in the file as it was read.
  const nowOf = (draft: Pending): Place => (draft.blob === blobOn(draft.side) ? draft : {});
  const where = (test: (now: Place, on: Place) => boolean): Talk => ({
    threads: talk.threads.filter(({ now, on }) => test(now, on)),
    drafts: talk.drafts.filter((draft) => test(nowOf(draft), draft)),
  });
  const isOn = ({ side = 'new', line }: Place, row: DiffLine): boolean => line !== undefined && row[side] === line;
  const margin: Margin = {
    comment: canComment
      ? (row): void => {
          const side = row.kind === 'deleted' ? 'old' : 'new';
          pending.begin({ path, side, line: row[side], head, blob: blobOn(side), quote: row.text.slice(0, 300) });
        }
      : undefined,
    under(row): VNode | undefined {
      const here = where((now) => isOn(now, row));
      return here.threads.length + here.drafts.length > 0 ? <TalkAt talk={here} scope={scope} /> : undefined;
    },
    after: (isShown) => (
      <TalkAt
        talk={where(({ side = 'new', line }, on) => on.line !== undefined && !(line && isShown(side, line)))}
        scope={scope}
        isApart
      />
    ),
  };
  const cautions = tasks.reduce((sum, task) => sum + task.cautions.length, 0);
  const said = talk.threads.length + talk.drafts.length;
  const tools = (
    <span class="file-tools">
      {cautions > 0 && <span class="tag caution">{counted(cautions, 'caution')}</span>}
      {said > 0 && <span class="tag">{counted(said, 'thread')}</span>}
      {viewed === 'changed' && <span class="tag caution">changed since you viewed it</span>}
      {canComment && (
        <button
          type="button"
          class="quiet"
          aria-label="Comment on this file"
          onClick={() => {
            setOpen(true);
            pending.begin({ path, head });
          }}
        >
          Comment
        </button>
      )}
      <label class="viewed">
        <input type="checkbox" checked={viewed === true} onChange={(event) => setViewed(event.currentTarget.checked)} />
        Viewed
      </label>
    </span>
  );
  return (
    <FileCard file={file} isOpen={isOpen} setOpen={setOpen} tools={tools} margin={margin}>
      <div class="makers">
        {tasks.length === 0 && <p class="muted">No task of the run changed it.</p>}
        <Some all={tasks} first={4}>
          {(task) => <Maker key={task.id} task={task} scope={scope} />}
        </Some>
        {owner && tasks.some((task) => task.owner !== owner) && <p class="muted">Comments go to {owner}.</p>}
      </div>
      <TalkAt talk={where((_, on) => on.line === undefined)} scope={scope} />
    </FileCard>
  );
}

function Maker({ task, scope }: { task: TaskRow; scope: Scope }): VNode {
  const [isOpen, setOpen] = useState(false);
  const { id, key, state, owner, untested, cautions } = task;
  return (
    <>
      <div class="maker">
        <Mark state={state} />
        <a class="prose" href={linkTo({ ...scope.route, task: key })}>
          {id}
        </a>
        <span class="muted prose">by {owner}</span>
        {untested && <span class="tag">untested</span>}
        {cautions.map(({ kind }) => (
          <span key={kind} class="tag caution">
            {kind}
          </span>
        ))}
        <button type="button" class="quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Hide' : 'Show'} {cautions.length > 0 && 'cautions and '}evidence
        </button>
      </div>
      {isOpen && <Cautions cautions={cautions} />}
      {isOpen && <Evidence run={scope.run} task={task} />}
    </>
  );
}

function Evidence({ run, task }: { run: string; task: TaskRow }): VNode {
  return (
    <Await loaded={useLoaded<TaskDetail>('task', { run, id: task.id }, task)}>
      {({ evidence }) =>
        evidence.length > 0 ? <EvidenceList evidence={evidence} /> : <p class="muted">It has none.</p>
      }
    </Await>
  );
}
