import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RosterReport } from '../../../team/reading.js';
import type { Live } from '../live.js';
import { useLoaded } from '../requests.js';
import { linkTo, type Route } from '../route.js';
import { Await, Empty, Mark, Search, useNow } from '../widgets/parts.js';
import { Some } from '../widgets/some.js';
import { Member } from './member.js';

// Letters, waits, notes and troupe.yaml announce nothing when they change.
const LOOK_EVERY_MS = 1500;
const SEARCHED_FROM = 12;

export function Members({ live, route }: { live: Live; route: Route }): VNode {
  const now = useNow(true, LOOK_EVERY_MS);
  const version = `${now} ${live.mail.at(-1)?.at}`;
  const loaded = useLoaded<RosterReport>('roster', {}, now);
  return (
    <Await loaded={loaded}>
      {({ members, isBehind }) => {
        const name = route.member ?? members[0]?.name;
        return (
          <>
            {isBehind && (
              <p class="notice" role="alert">
                <code>troupe.yaml</code> has faults, so what it says of the members is not in force.{' '}
                <code>troupe doctor</code> lists them.
              </p>
            )}
            {name === undefined ? (
              <Empty title="No members yet">
                A member joins when <code>troupe.yaml</code> or a contract names it, or when it is given a task.
              </Empty>
            ) : (
              <section class="members" aria-label="Members">
                <Roster members={members} chosen={name} route={route} />
                <Member
                  key={name}
                  name={name}
                  listed={members.find((each) => each.name === name)}
                  {...{ route, version }}
                />
              </section>
            )}
          </>
        );
      }}
    </Await>
  );
}

function Roster({ members, chosen, route }: Pick<RosterReport, 'members'> & { chosen: string; route: Route }): VNode {
  const [search, setSearch] = useState('');
  const wanted = search.trim().toLowerCase();
  const found = members.filter((each) =>
    `${each.name} ${each.domain ?? ''} ${each.standing}`.toLowerCase().includes(wanted),
  );
  return (
    <nav class="roster" aria-label="Roster">
      {members.length >= SEARCHED_FROM && <Search label="Find a member" value={search} set={setSearch} />}
      <Some all={found} first={100}>
        {({ name, domain, status, standing, doing }) => (
          <a
            key={name}
            href={linkTo({ view: 'members', run: route.run, member: name, tab: route.tab })}
            aria-current={name === chosen}
            title={name}
          >
            <Mark state={doing[0]?.state ?? status} />
            <b class="clip">{name}</b>
            <span class="muted">{standing}</span>
            {domain && <span class="muted clip domain">{domain}</span>}
          </a>
        )}
      </Some>
    </nav>
  );
}
