import { linux } from './linux.js';
import { macos } from './macos.js';
import type { Platform } from './platform.js';

export const platform: Platform = process.platform === 'linux' ? linux : macos('/bin');
