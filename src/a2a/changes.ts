import { EventEmitter, once } from 'node:events';
import type { Call } from './calls.js';
import type { Standing } from './task.js';
import type { Tasks } from './tasks.js';

/** How a task stands now, and at each change. Changes that come together count as one. */
export async function* changesOf(tasks: Tasks, call: Call, signal: AbortSignal): AsyncGenerator<Standing> {
  const news = new EventEmitter();
  let hasNews = true;
  const source = tasks.follow(call, () => {
    hasNews = true;
    news.emit('news');
  });
  try {
    for (let last = ''; ; ) {
      if (!hasNews) await once(news, 'news', { signal });
      hasNews = false;
      const standing = await source.read();
      const mark = JSON.stringify([standing.state, standing.text, standing.waitId]);
      if (mark !== last) yield standing;
      last = mark;
    }
  } finally {
    source.stop();
  }
}
