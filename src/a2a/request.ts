// What a caller's request must be like, and the protocol's error for each of Troupe's.
import { type ListTasksRequest, Role, type SendMessageRequest, TaskState } from '@a2a-js/sdk';
import {
  ContentTypeNotSupportedError,
  PushNotificationNotSupportedError,
  RequestMalformedError,
  TaskNotCancelableError,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import { z } from 'zod';
import { faultsOf, TroupeError } from '../common/errors.js';
import { CHAIN_KEY, chainSchema } from '../machines/talk/circle.js';
import type { Words } from './tasks.js';

const id = z.string().max(500);

/** The SDK would make text of anything, such as "[object Object]". */
export const paramsSchema = z.looseObject({
  message: z
    .looseObject({ messageId: id.nullish(), parts: z.array(z.looseObject({ text: z.string().nullish() })).nullish() })
    .nullish(),
});

const sendSchema = z.object({
  message: z.object({
    messageId: id.min(1, 'give each message an id'),
    contextId: id,
    role: z.literal(Role.ROLE_USER, 'expected ROLE_USER'),
  }),
  metadata: z.object({
    member: z.string().optional(),
    waitId: z.string().optional(),
    [CHAIN_KEY]: chainSchema.optional(),
  }),
});

export function wordsOf({ message, metadata, configuration }: SendMessageRequest): Words {
  const sent = checked(sendSchema, { message, metadata: { ...metadata, ...message?.metadata } });
  if (configuration?.taskPushNotificationConfig) throw noPush();
  checkHistoryLength(configuration?.historyLength);
  const texts = (message?.parts ?? []).map(({ content }) => {
    if (content && content.$case !== 'text')
      throw new ContentTypeNotSupportedError('The team takes only text parts. Put what it must know in the text.');
    return content?.value ?? '';
  });
  const text = texts.join('\n').trim();
  if (text === '') throw new RequestMalformedError('The message has no text. Say in a sentence what you want.');
  const { [CHAIN_KEY]: chain, ...about } = sent.metadata;
  return { messageId: sent.message.messageId, contextId: sent.message.contextId || undefined, text, chain, ...about };
}

const lengthSchema = z.object({ historyLength: z.int().min(0).optional() });

export function checkHistoryLength(historyLength: number | undefined): void {
  checked(lengthSchema, { historyLength });
}

const listSchema = lengthSchema.extend({
  status: z.number().refine((state): boolean => state !== TaskState.UNRECOGNIZED, 'expected the state of a task'),
  pageSize: z.int().min(1).max(100).optional(),
  pageToken: z.string().regex(/^(\d{4}-[\d:.T-]+Z_[\w-]+)?$/, 'expected the nextPageToken of an earlier page'),
  statusTimestampAfter: z.iso.datetime({ offset: true }).optional(),
});

export function checkListing(request: ListTasksRequest): void {
  checked(listSchema, request);
}

export function checked<T>(schema: z.ZodType<T>, given: unknown): T {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  throw new RequestMalformedError(`The parameters are not right: ${faultsOf(parsed.error)}.`);
}

export function noPush(): Error {
  return new PushNotificationNotSupportedError('The team sends no push notifications. Use SubscribeToTask or GetTask.');
}

/** Any other is an internal error, with its own words. */
export function forCaller(error: unknown): unknown {
  if (!(error instanceof TroupeError)) return error;
  const { code, message } = error;
  if (['unknown-member', 'too-large', 'message-too-large'].includes(code)) return new RequestMalformedError(message);
  if (code === 'cannot-cancel') return new TaskNotCancelableError(message);
  if (code !== 'outdated' && code !== 'not-waiting') return error;
  return new UnsupportedOperationError(`${message} GetTask says how it stands.`);
}
