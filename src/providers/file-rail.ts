import type { FileFormat, SourceAccount } from '../policy/policy.ts';
import type { AccountRules, TransferOrder } from './contract.ts';

/** A rail on which payments leave in a file, which somebody carries to the bank. Its answers come back as files too. */
export interface FileRail extends AccountRules {
  id: string;
  name: string;
  render(file: FileOrder): RenderedFile;
}

export interface FileOrder {
  /** 32 hex digits. */
  messageId: string;
  createdAt: Date;
  format: FileFormat;
  from: SourceAccount;
  /** Each has its `executeOn`. */
  orders: TransferOrder[];
}

export interface RenderedFile {
  bytes: Buffer;
  /** A bank may book or report on a batch as a whole. Their ids are unique across files. */
  batches: { id: string; authorizationIds: string[] }[];
}
