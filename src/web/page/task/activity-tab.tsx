import type { VNode } from 'preact';
import { fullName } from '../../../machines/steering/standing.js';
import { describeFate } from '../../../machines/steering/words.js';
import { checkInWords } from '../../../views/checking.js';
import { linkTo } from '../route.js';
import { type Choice, Choices } from '../widgets/controls.js';
import { Folded } from '../widgets/folded.js';
import { Await, Elapsed, Empty, Mark, Sentence } from '../widgets/parts.js';
import { Some } from '../widgets/some.js';
import { LogFiles, workIn } from './logs.js';
import { type TabProps, useTaskLogs } from './task-tabs.js';

const STEERS_AT_FIRST = 3;

export function ActivityTab(props: TabProps): VNode {
  const { run, task, terms, route } = props;
  const logs = useTaskLogs(props);
  const checks = run.status === 'running' ? (run.checking ?? []).filter((check) => check.task === task.id) : [];
  const steer: Choice = {
    label: 'Steer',
    asks: 'Tell its worker something',
    draft: `steer ${run.run} ${task.key}`,
    act: (text = '') => ({ act: 'steer', run: run.run, task: fullName(task), attempt: task.attempts, text }),
  };
  return (
    <>
      {terms?.maySteer && <Choices choices={[steer]} open />}
      {task.steers && (
        <ul class="steers" aria-label="Steers">
          <Some all={task.steers.toReversed()} first={STEERS_AT_FIRST} as="li">
            {({ id, from, text, rejection, fate }, index) => (
              <li key={id ?? index}>
                <p class="prose">
                  <b>{from === 'user' ? 'You' : from}</b>
                  {rejection && ', rejecting its work'}: <Folded text={text} />
                </p>
                <p class="muted small prose">{describeFate('The task', fate)}</p>
              </li>
            )}
          </Some>
        </ul>
      )}
      {checks.map((check) => (
        <p key={check.job} class="reason checking-now is-running">
          <Mark state="running" />
          <span class="prose">
            <Sentence text={checkInWords(check)} /> (<Elapsed from={check.since} />)
          </span>
          <a href={linkTo({ ...route, tab: 'output' })}>Watch it</a>
        </p>
      ))}
      <Await loaded={logs}>
        {(all) =>
          all.length > 0 ? (
            <LogFiles logs={workIn(all)} open={2} />
          ) : (
            <Empty title="No activity">What its worker reads, edits and runs appears here.</Empty>
          )
        }
      </Await>
    </>
  );
}
