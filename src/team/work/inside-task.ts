import { AsyncLocalStorage } from 'node:async_hooks';

/** Holds the task's id while a task's function runs, so that the library can refuse what no leaf may do. */
export const insideTask = new AsyncLocalStorage<string>();
