import { describe, expect, test } from 'vitest';
import { openSession } from '../../../src/session/session.js';
import { loseJobs } from '../../support/commits.js';
import { gate } from '../../support/gate.js';
import { needs, succeeds } from '../../support/needs.js';
import { git } from '../../support/repository.js';
import { gitea } from '../gitea/server.js';
import { github } from '../github/server.js';
import { eventually, sharedForge, stage } from './support.js';

const label = 'troupe';

describe.each(Object.entries({ gitea, github }))('on %s', (_, server) => {
  const forge = sharedForge(server);

  test("a template's label starts nothing, and a text edited after its label waits for a writer", async () => {
    const place = await stage(await forge(), { forge: { label } });
    const { stranger, maintainer, repository } = place;
    const templated = await stranger.openIssue({ title: 'Templated', body: 'Add malware to a.txt.', labels: [label] });
    const edited = await stranger.openIssue({ title: 'Edited', body: 'Add good to b.txt.' });
    await maintainer.label(edited, label);
    await stranger.editIssue(edited, { body: 'Add other to b.txt.' });
    await stranger.comment(edited, '/approve');

    const team = await place.team({ serve: true, yes: true });
    await eventually(async () => (await place.posts(edited)).length > 0);
    await stranger.comment(edited, '/approve');
    await place.passes();
    expect(await place.posts(edited)).toEqual([expect.stringContaining('Add other to b.txt.')]);
    expect(await team.runs()).toEqual([]);

    await maintainer.comment(edited, '/approve');
    await eventually(async () => (await repository.pulls()).length > 0);
    expect(await team.runs()).toHaveLength(1);
    expect(await place.posts(templated)).toEqual([]);
    expect(JSON.stringify(place.agent.calls())).not.toContain('malware');
  });
});

describe('a standing team', () => {
  const forge = sharedForge(gitea);

  test('takes a rejected issue again only when its label is put on again', async () => {
    const place = await stage(await forge(), { forge: { label } });
    const { maintainer } = place;
    const number = await maintainer.openIssue({ title: 'A word', body: 'Add one to a.txt.', labels: [label] });
    const team = await place.team({ serve: true });
    const posted = (count: number) => eventually(async () => (await place.posts(number)).length === count);
    await posted(1);
    await maintainer.comment(number, 'Add two to b.txt.');
    await posted(2);
    expect((await place.posts(number))[1]).toContain('b.txt');
    await maintainer.comment(number, '/reject');
    await posted(3);
    await maintainer.comment(number, 'Never mind.');
    await place.passes(3);
    expect(await team.runs()).toHaveLength(1);

    await maintainer.unlabel(number, label);
    await maintainer.label(number, label);
    await posted(4);
    await maintainer.close(number);
    await eventually(async () => (await team.status()).forge?.state === 'ended');
    expect((await team.status()).status).toBe('cancelled');
    expect(await team.runs()).toHaveLength(2);
  });

  test('has no more issues at work than the team has slots, and holds back a change to CI', async () => {
    const place = await stage(await forge(), { forge: { label }, team_concurrency: 1 });
    const { maintainer, repository } = place;
    const bodies = ['Add one to a.txt.', 'Add two to .github/workflows/ci.yml.', 'What is this?'];
    for (const body of bodies) await maintainer.openIssue({ title: 'Work', body, labels: [label] });
    await place.team({ serve: true, yes: true });
    await eventually(async () => (await place.posts(3)).length > 0);
    expect(place.agent.calls().map(({ role }) => role)).toEqual(['planner', 'leaf', 'planner', 'leaf', 'planner']);
    expect(await place.posts(3)).toEqual([expect.stringContaining('There is nothing to add.')]);
    expect(await place.posts(2)).toEqual([expect.stringContaining('+two')]);
    expect(git(place.dir, 'ls-remote', maintainer.gitUrl, 'refs/heads/troupe/*').split('\n')).toHaveLength(1);
    await maintainer.comment(2, '/approve');
    await eventually(async () => (await repository.pulls()).length === 2);
  });

  test('says on the issue that a run has stalled, and starts it afresh when told to', async () => {
    const check = await gate();
    // With a setup the base is checked only once the plan has started, so there is a job to lose.
    const settings = { workspace: { setup: 'true' }, verification: [{ test_passes: check.wait }] };
    const place = await stage(await forge(), { forge: { label }, ...settings });
    const { maintainer, repository } = place;
    const number = await maintainer.openIssue({ title: 'A word', body: 'Add one to a.txt.', labels: [label] });
    const team = await place.team({ serve: true, yes: true });
    await check.reached();
    const { run } = await team.status();
    await team.close();
    const { bus, close } = await openSession(place);
    await loseJobs(bus, run);
    await close();
    check.open();

    await place.team({ serve: true, yes: true });
    await eventually(async () => (await place.posts(number)).length > 0);
    await maintainer.comment(number, '/retry');
    await eventually(async () => (await repository.pulls()).length > 0);
    expect(await place.posts(number)).toEqual([expect.stringMatching(/has stalled.*`\/retry`: start what is/s)]);
  });

  test('works in the sandbox where the settings say nothing of one', async (context) => {
    needs('bubblewrap', succeeds('bwrap', '--version'), context);
    const plan = { level: 'L1', reason: 'Small.', intent: { kind: 'feature', ambiguities: [] } };
    const run = 'cat "$0"/.git/config > seen.txt; env >> seen.txt';
    const place = await stage(await forge());
    const task = {
      id: 'look',
      description: 'Look around',
      outputs: [{ file: 'seen.txt' }],
      run: run.replace('$0', place.dir),
    };
    const planner = {
      use: 'command',
      command: [
        'sh',
        '-c',
        'printf %s "$0" > "$TROUPE_REPORT"',
        JSON.stringify({ ...plan, contract: { tasks: [task] } }),
      ],
    };
    place.configure({}, { sandbox: undefined, agents: { scripted: planner } });
    const team = await place.team();
    const { branch } = await team.issue(await place.maintainer.openIssue({ title: 'Look', body: 'Look around.' }), {
      yes: true,
    });
    const seen = git(place.dir, 'show', `${branch}:seen.txt`);
    expect(seen).toContain('PATH=');
    for (const hidden of [place.repository.name, place.env.FORGE_KEY]) expect(seen).not.toContain(hidden);
  });
});
