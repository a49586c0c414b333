import type { VNode } from 'preact';
import { inDollars } from '../../../common/money.js';
import type { MemberReport } from '../../../team/reading.js';
import type { MemberView } from '../../../views/team-store.js';
import type { Live } from '../live.js';
import { useLoaded } from '../requests.js';
import { linkTo, type Route } from '../route.js';
import { type Choice, Choices } from '../widgets/controls.js';
import { Await, Badge, Empty, MailList, Mark, useNow } from '../widgets/parts.js';
import { tokens } from '../words.js';

// Notes are records, and announce nothing when they change.
const NOTES_EVERY_MS = 10_000;
const MAIL_LISTED = 50;

export function Members({ live, route }: { live: Live; route: Route }): VNode {
  const members = [...live.members.values()];
  const chosen = live.members.get(route.member ?? '') ?? members[0];
  if (!chosen)
    return <Empty title="No members yet">A member joins when a contract names it, or gives it a task.</Empty>;
  return (
    <section class="members" aria-label="Members">
      <nav class="roster" aria-label="Roster">
        {members.map(({ name, domain, status }) => (
          <a
            key={name}
            href={linkTo({ view: 'members', run: route.run, member: name })}
            aria-current={name === chosen.name}
          >
            <Mark state={status} />
            <b class="clip">{name}</b>
            <span class="muted">{status}</span>
            {domain && <span class="muted clip domain">{domain}</span>}
          </a>
        ))}
      </nav>
      <Member key={chosen.name} member={chosen} live={live} />
    </section>
  );
}

function Member({ member: { name, domain, status }, live }: { member: MemberView; live: Live }): VNode {
  const loaded = useLoaded<MemberReport[]>('members', { name }, `${useNow(true, NOTES_EVERY_MS)} ${status}`);
  const report = loaded.value?.[0];
  const spent = report ? report.usage.inputTokens + report.usage.outputTokens : 0;
  const mail = live.mail
    .filter(({ from, to }) => from === name || to === name)
    .slice(-MAIL_LISTED)
    .reverse();
  const write: Choice = {
    label: 'Send',
    asks: `Write to ${name}`,
    act: (text = '') => ({ act: 'send', member: name, text }),
  };
  return (
    <div class="sheet">
      <h1>
        <span class="prose">{name}</span> <Badge state={status} />
      </h1>
      <dl class="facts">
        {domain && (
          <>
            <dt>Domain</dt>
            <dd class="prose">{domain}</dd>
          </>
        )}
        {!!report?.paths.length && (
          <>
            <dt>Paths</dt>
            <dd>
              <code>{report.paths.join(', ')}</code>
            </dd>
          </>
        )}
        {report && spent > 0 && (
          <>
            <dt>Thinking</dt>
            <dd>
              {tokens(spent)} tokens, {report.usage.usd === null ? 'cost unknown' : inDollars(report.usage.usd)}
            </dd>
          </>
        )}
        {report?.agent && (
          <>
            <dt>Agent</dt>
            <dd>{report.agent}</dd>
          </>
        )}
      </dl>
      <h2>Notes</h2>
      <Await loaded={loaded}>{([found]) => <Notes notes={found?.notes ?? []} />}</Await>
      <h2>Messages</h2>
      <Choices choices={[write]} open />
      {mail.length > 0 ? <MailList mail={mail} /> : <p class="none">No recent mail.</p>}
    </div>
  );
}

function Notes({ notes }: { notes: MemberReport['notes'] }): VNode {
  if (notes.length === 0) return <p class="none">None yet. A member keeps what it and its leaves learn.</p>;
  return (
    <ul class="cards">
      {notes.map(({ id, text, source, commit, unapplied, changed }) => (
        <li key={id}>
          <p class="prose">{text}</p>
          {unapplied && <Badge state="pending">from work that was never applied</Badge>}
          {changed.length > 0 && (
            <Badge state="waiting">
              <span class="clip">{changed.join(', ')} changed since</span>
            </Badge>
          )}
          <p class="muted small prose">
            {source}
            {commit && (
              <>
                {' '}
                · <code>{commit.slice(0, 7)}</code>
              </>
            )}
          </p>
        </li>
      ))}
    </ul>
  );
}
