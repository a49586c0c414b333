import type { ListTasksRequest, ListTasksResponse } from '@a2a-js/sdk';
import type { Call } from './calls.js';
import { checkListing } from './request.js';
import { type Standing, taskOf } from './task.js';
import type { Tasks } from './tasks.js';

const PAGE_SIZE = 50;
const READ_AT_ONCE = 10;

/** `place` sorts it, and is the token for the page after it. */
type Listed = { call: Call; standing: Standing; place: string };

/** The tasks that callers began, the last to change first. With `member`, only the questions to that one. */
export async function listTasks(
  tasks: Tasks,
  member: string | undefined,
  request: ListTasksRequest,
): Promise<ListTasksResponse> {
  checkListing(request);
  const { contextId, status, statusTimestampAfter, pageToken, pageSize = PAGE_SIZE } = request;
  const calls = (await tasks.calls.list()).filter(
    (call) => (member ?? call.member) === call.member && (contextId || call.contextId) === call.contextId,
  );
  const read = async (call: Call): Promise<Listed> => {
    const standing = await tasks.standing(call);
    return { call, standing, place: `${standing.at}_${call.id}` };
  };
  const all: Listed[] = [];
  while (calls.length > 0) all.push(...(await Promise.all(calls.splice(0, READ_AT_ONCE).map(read))));

  const from = statusTimestampAfter ? Date.parse(statusTimestampAfter) : 0;
  const found = all
    .filter(({ standing: { state, at } }) => (status || state) === state && Date.parse(at) >= from)
    .sort((a, b) => (a.place < b.place ? 1 : -1));
  const rest = found.filter(({ place }) => !pageToken || place < pageToken);
  const page = rest.slice(0, pageSize).map(async ({ call, standing }) => {
    const artifacts = (request.includeArtifacts && (await standing.artifacts?.())) || [];
    return taskOf(call, standing, artifacts, request.historyLength);
  });
  const nextPageToken = (rest.length > pageSize && rest[pageSize - 1]?.place) || '';
  return { tasks: await Promise.all(page), nextPageToken, pageSize, totalSize: found.length };
}
