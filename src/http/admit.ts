// What a server on loopback asks of each request, since any page in the user's browser can reach it.
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

export function newToken(): string {
  return randomBytes(24).toString('base64url');
}

export function isToken(given: string, token: string): boolean {
  return timingSafeEqual(sha256(given), sha256(token));
}

export function bearerOf({ headers }: IncomingMessage): string | undefined {
  return headers.authorization?.replace(/^Bearer /i, '');
}

/** Another name may be that of a site which has pointed it here. */
export function isForOwnHost({ headers, socket }: IncomingMessage): boolean {
  return ['127.0.0.1', 'localhost'].some((name) => headers.host === new URL(`http://${name}:${socket.localPort}`).host);
}

export function isFromOtherPage({ headers: { origin, host } }: IncomingMessage): boolean {
  return origin !== undefined && origin !== `http://${host}`;
}

function sha256(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
