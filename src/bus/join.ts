import { z } from 'zod';

/** The service at which a member that runs outside Troupe, in any language, joins the roster. */
export const JOIN_SERVICE = 'join';

export const joinRequestSchema = z.strictObject({
  name: z.string().min(1).max(200).describe("The member's name. Joining again under it changes only the domain."),
  domain: z.string().max(2000).optional().describe('What it knows about, for those who choose whom to ask.'),
});
export type JoinRequest = z.infer<typeof joinRequestSchema>;

export const joinAnswerSchema = z.union([
  z.object({
    address: z.string().describe('The `from` of what it sends.'),
    inbox: z.string().describe('The subject of its mail.'),
    stream: z.string().describe('The JetStream stream that stores that subject.'),
  }),
  z.object({ error: z.object({ code: z.string(), message: z.string() }) }),
]);
export type JoinAnswer = z.infer<typeof joinAnswerSchema>;
