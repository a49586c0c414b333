import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ConversationPage } from '../../../team/talk/conversation.js';
import type { Said } from '../../../views/said.js';
import { linkTo } from '../route.js';
import { type Choice, Choices } from '../widgets/controls.js';
import { Folded } from '../widgets/folded.js';
import { Tail } from '../widgets/log.js';
import { MailList, whoIs } from '../widgets/mail-list.js';
import { usePaged } from '../widgets/paged.js';
import { Await } from '../widgets/parts.js';
import { day } from '../words.js';

interface Props {
  name: string;
  other: 'person' | 'team';
  version: string;
}

export function Conversation({ name, other, version }: Props): VNode {
  const [sent, setSent] = useState(0);
  const paged = usePaged<ConversationPage>(
    {
      path: 'conversation',
      query: { name, with: other },
      after: ({ later }) => ({ after: later.join('.') }),
      before: ({ earlier }) => ({ before: earlier?.join('.') }),
      grown: (pages, next) => [...pages.filter((page, index) => index === 0 || page.said.length > 0), next],
    },
    `${version} ${sent}`,
  );
  const write: Choice = {
    label: 'Send',
    asks: `Write to ${name}`,
    act: (text = '') => ({ act: 'send', member: name, text }),
    onDone: () => setSent((old) => old + 1),
  };
  return (
    <>
      <Await loaded={paged}>
        {(pages) => {
          const said = [...new Map(pages.flatMap((page) => page.said).map((each) => [each.id, each])).values()];
          const kept = `Mail is kept for ${pages[0]?.keptDays} days.`;
          if (said.length === 0) return <p class="none">No messages. {kept}</p>;
          return (
            <Tail label={other === 'person' ? 'Conversation' : 'Team mail'} start={said[0]?.id} class="conversation">
              <p class="start muted small">
                {pages[0]?.earlier ? (
                  <button type="button" class="chip" onClick={paged.loadEarlier}>
                    Show earlier messages
                  </button>
                ) : (
                  `There is nothing earlier. ${kept}`
                )}
              </p>
              {other === 'team' ? (
                <MailList mail={said.map((each) => ({ ...each, gist: each.text }))} when={day} />
              ) : (
                <ol class="talk">
                  {said.map((each) => (
                    <Message key={each.id} {...each} />
                  ))}
                </ol>
              )}
            </Tail>
          );
        }}
      </Await>
      {paged.value && paged.problem && <p class="problem">{paged.problem}</p>}
      {other === 'person' && name !== 'leader' && <Choices choices={[write]} open />}
    </>
  );
}

function Message({ at, from, to, type, text, outcomes }: Said): VNode {
  if (outcomes)
    return (
      <li class="outcomes muted small">
        {outcomes.map(({ text, run, task }, index) => (
          <p key={index} class="prose">
            <Folded text={text} />{' '}
            {run && (
              <a href={linkTo({ view: 'graph', run, task })}>{task === undefined ? 'Open its run' : 'Open the task'}</a>
            )}
          </p>
        ))}
      </li>
    );
  return (
    <li class={from === 'user' ? 'said own' : 'said'}>
      <p class="small muted">
        <span class="clip">
          <b>{whoIs(from)}</b> → {whoIs(to)}
        </span>
        {type !== 'message' && type !== 'reply' && <span class="tag">{type}</span>}
        <time dateTime={at}>{day(at)}</time>
      </p>
      <p class="prose">
        <Folded text={text} />
      </p>
    </li>
  );
}
