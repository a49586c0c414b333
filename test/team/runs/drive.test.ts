import { expect, test } from 'vitest';
import { world, writes } from '../../support/world.js';
import { finished } from './published.js';

test('a run is not let go of while another call reads it', async () => {
  const { hosting, run } = await finished(world(), { tasks: [writes('a')] });
  const reading = hosting.watcher.follow(run).current();
  hosting.watcher.release(run);
  expect((await reading)?.state).toBe('accepted');
});
