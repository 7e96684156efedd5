import { GetObjectCommand, PutObjectCommand, type S3Client } from '@aws-sdk/client-s3';
import { EVIDENCE_PREFIX } from '../../model/deployment.ts';
import { UserError } from '../../model/errors.ts';
import { type Evidence, evidenceSchema } from '../../model/evidence.ts';
import { jsonText } from '../../model/json-text.ts';
import type { EvidenceStore } from '../../model/ports/evidence-store.ts';
import { callAws, callAwsUnless } from './errors.ts';

/** The bucket encrypts and expires what it holds. */
export class S3Evidence implements EvidenceStore {
  constructor(
    private readonly client: S3Client,
    private readonly bucket: string,
  ) {}

  async save(key: string, evidence: Evidence): Promise<void> {
    const command = new PutObjectCommand({
      Bucket: this.bucket,
      Key: EVIDENCE_PREFIX + key,
      Body: `${JSON.stringify(evidence, null, 2)}\n`,
      ContentType: 'application/json',
    });
    await callAws(`save ${this.locate(key)}`, () => this.client.send(command));
  }

  /** The role may write and not delete, so the object is emptied. The bucket keeps no versions, so that frees it. */
  async discard(key: string): Promise<void> {
    const command = new PutObjectCommand({
      Bucket: this.bucket,
      Key: EVIDENCE_PREFIX + key,
      Body: '',
      ContentLength: 0,
    });
    await callAws(`empty ${this.locate(key)}`, () => this.client.send(command));
  }

  async load(key: string): Promise<Evidence | undefined> {
    const text = await callAwsUnless('NoSuchKey', `read ${this.locate(key)}`, async () => {
      const { Body } = await this.client.send(
        new GetObjectCommand({ Bucket: this.bucket, Key: EVIDENCE_PREFIX + key }),
      );
      return (await Body?.transformToString()) ?? '';
    });
    if (text === undefined || text === '') return undefined;
    const evidence = jsonText.pipe(evidenceSchema).safeParse(text).data;
    if (evidence) return evidence;
    throw new UserError(`${this.locate(key)} is damaged, or from a newer podmedic; read it with \`aws s3 cp\``);
  }

  locate(key: string): string {
    return `s3://${this.bucket}/${EVIDENCE_PREFIX}${key}`;
  }
}
