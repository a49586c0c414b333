import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs, succeeds } from '../support/needs.js';
import { git } from '../support/repository.js';
import { cloneOf, sharedServer } from '../support/shared-server.js';
import { world, writes } from '../support/world.js';

test('LFS content that stayed on another host is named, and `apply` changes nothing without it', async (context) => {
  needs('git-lfs', succeeds('git', 'lfs', 'version'), context);
  const options = { nats: (await sharedServer()).url, name: 'shop' };
  const origin = world({ '.gitattributes': '*.bin filter=lfs -text\n' });
  const [user, far] = [cloneOf(origin.dir), cloneOf(origin.dir)];
  for (const { dir } of [user, far]) git(dir, 'lfs', 'install', '--local', '--skip-repo');
  const host = await far.team(options);
  const { head } = await host.run({ tasks: [writes('a'), writes('large', 'large.bin')] });
  await host.close();

  const team = await user.team(options);
  const advice = /large\.bin .*does not travel.*`git (lfs push --object-id origin \w{64})`/;
  const { message } = await team.apply().catch((error) => error);
  expect([message, git(user.dir, 'status', '--short')]).toEqual([expect.stringMatching(advice), '']);
  const later = await team.run({ tasks: [writes('b', 'b.txt', { retries: 0 })] }, { solo: true, base: head });
  expect(later.tasks).toMatchObject([{ state: 'failed', reason: expect.stringMatching(advice) }]);

  git(far.dir, ...advice.exec(message)[1].split(' '));
  expect((await team.apply({ run: (await team.runs())[0] })).applied).toBe(true);
  expect(readFileSync(join(user.dir, 'large.bin'), 'utf8')).toBe('large\n');
});
