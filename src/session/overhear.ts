// A host says its warnings where it was started. A call made for someone elsewhere, as in a browser, takes a copy.
import { AsyncLocalStorage } from 'node:async_hooks';

const listeners = new AsyncLocalStorage<{ said?: string[] }>();

export function overheard(notify: (text: string) => void): typeof notify {
  return (text) => {
    listeners.getStore()?.said?.push(text);
    notify(text);
  };
}

export async function withNotices<Value>(call: () => Promise<Value>): Promise<{ value: Value; notices: string[] }> {
  const notices: string[] = [];
  const listener: { said?: string[] } = { said: notices };
  try {
    return { value: await listeners.run(listener, call), notices };
  } finally {
    // The work that the call began goes on, and would add to them for ever.
    listener.said = undefined;
  }
}
