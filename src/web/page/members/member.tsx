import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { inDollars } from '../../../common/money.js';
import type { MemberReport, RosterReport } from '../../../team/reading.js';
import type { Occupation } from '../../../views/member-standing.js';
import { useLoaded } from '../requests.js';
import { linkTo, type Route } from '../route.js';
import { Paths } from '../task/task-facts.js';
import { Choices } from '../widgets/controls.js';
import { Folded } from '../widgets/folded.js';
import { Await, Badge, Mark, Sentence, useNow } from '../widgets/parts.js';
import { Some } from '../widgets/some.js';
import { tokens } from '../words.js';
import { Conversation } from './conversation.js';
import { Notes } from './notes.js';

// Marking notes asks git.
const NOTES_EVERY_MS = 10_000;
const TABS = { talk: 'With you', mail: 'Team mail', notes: 'Notes' };

interface Props {
  name: string;
  /** Undefined for the leader, who is on no roster, and for a name that is nobody's. */
  listed: RosterReport['members'][number] | undefined;
  route: Route;
  version: string;
}

export function Member({ name, listed, route, version }: Props): VNode {
  const [edits, setEdits] = useState(0);
  const tab = route.tab === 'mail' || route.tab === 'notes' ? route.tab : 'talk';
  const changes = `${useNow(true, NOTES_EVERY_MS)} ${edits} ${tab} ${listed?.standing} ${listed?.domain}`;
  const loaded = useLoaded<MemberReport[]>('members', { name }, changes);
  const member = listed ?? loaded.value?.[0];
  if (!member) return <Await loaded={loaded}>{() => null}</Await>;
  const report = loaded.value?.[0];
  const { doing, status } = member;
  return (
    <div class="sheet">
      <h1>
        <span class="prose">{name}</span> <Badge state={doing[0]?.state ?? status}>{member.standing}</Badge>
      </h1>
      {member.domain && (
        <p class="muted prose">
          <Folded text={member.domain} />
        </p>
      )}
      {report && <Facts {...report} />}
      {doing.length > 0 && <Doing doing={doing} />}
      {doing.some(({ brief }) => brief === 'paused') && (
        <Choices choices={[{ label: 'Let it go on', act: () => ({ act: 'unpause', member: name }) }]} />
      )}
      <nav class="tabs" aria-label="About the member">
        {Object.entries(TABS).map(([each, label]) => (
          <a
            key={each}
            href={linkTo({ view: 'members', run: route.run, member: name, tab: each })}
            aria-current={each === tab}
          >
            {label}
            {each === 'notes' && !!report?.notes.length && <span class="count">{report.notes.length}</span>}
          </a>
        ))}
      </nav>
      {tab === 'notes' ? (
        <Await loaded={loaded}>
          {([found]) => <Notes member={name} notes={found?.notes ?? []} onEdit={() => setEdits((old) => old + 1)} />}
        </Await>
      ) : (
        <Conversation key={tab} name={name} other={tab === 'mail' ? 'team' : 'person'} version={version} />
      )}
    </div>
  );
}

function Facts({ paths, usage, agent }: MemberReport): VNode {
  const spent = usage.inputTokens + usage.outputTokens;
  return (
    <dl class="facts">
      <Paths name="Paths" paths={paths} />
      {agent && (
        <>
          <dt>Agent</dt>
          <dd>{agent}</dd>
        </>
      )}
      {spent > 0 && (
        <>
          <dt>Thinking</dt>
          <dd>
            {tokens(spent)} tokens, {usage.usd === null ? 'cost unknown' : inDollars(usage.usd)}
          </dd>
        </>
      )}
    </dl>
  );
}

function Doing({ doing }: { doing: Occupation[] }): VNode {
  return (
    <ul class="doing" aria-label="What it is doing">
      <Some all={doing} first={5} as="li">
        {({ state, brief, text, run, task }, index) => (
          <li key={task === undefined ? `${brief} ${index}` : `${run} ${task}`}>
            <Mark state={state} />
            <span class="prose">
              {task !== undefined && (
                <>
                  <a href={linkTo({ view: 'graph', run, task })}>{task}</a> <span class="muted">in {run}:</span>{' '}
                </>
              )}
              <Folded text={text} as={Sentence} />
            </span>
          </li>
        )}
      </Some>
    </ul>
  );
}
