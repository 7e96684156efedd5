import type { Message } from '../model/ports/destination.ts';
import type { Content } from './content.ts';
import { digestContent } from './digest-content.ts';
import { noticeContent, stateContent } from './notice-content.ts';

export function messageContent(message: Message, now: number): Content {
  switch (message.kind) {
    case 'notice':
      return noticeContent(message.notice, { now, late: message.late, inThread: message.replyTo !== undefined });
    case 'digest':
      return digestContent(message.notices);
    case 'edit':
      return stateContent(message.notice);
  }
}
