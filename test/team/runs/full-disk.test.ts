import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { gate } from '../../support/gate.js';
import { commitAll, git } from '../../support/repository.js';
import { smallDisk } from '../../support/scratch.js';
import { worldIn, writes } from '../../support/world.js';

it('stops with one sentence when the disk fills, and goes on when there is room', async (context) => {
  const disk = smallDisk(6, context);
  git(disk, 'init', '--quiet');
  commitAll(disk);
  const w = worldIn(disk);
  const working = await gate();
  const tasks = [writes('a'), writes('b', undefined, { depends_on: ['a'], run: `${working.wait}; echo b > b.txt` })];
  const host = w.start('run', w.contract({ tasks }));
  await working.reached();

  const filler = join(disk, '.git', 'filler');
  spawnSync('sh', ['-c', `cat /dev/zero > '${filler}'`]);
  working.open();
  const { code, stderr } = await host.ended;
  expect(code).not.toBe(0);
  expect(stderr).toMatch(/error: .*(disk|space).*\n$/);

  rmSync(filler);
  expect((await w.troupe('resume', '--json')).json).toMatchObject({
    status: 'accepted',
    tasks: [{ attempts: 1 }, { attempts: 1 }],
  });
});
