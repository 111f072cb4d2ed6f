import { XMLBuilder, XMLParser } from "fast-xml-parser";

export interface Answers {
  Error: { Code?: string; Region?: string };
  ListBucketResult: {
    Contents?: { Key: string; Size: string; LastModified: string }[];
    EncodingType?: string;
    IsTruncated?: string;
    NextContinuationToken?: string;
  };
  InitiateMultipartUploadResult: { UploadId: string };
  CompleteMultipartUploadResult: object;
  ListMultipartUploadsResult: { Upload?: { Key: string; UploadId: string; Initiated?: string }[] };
  ListPartsResult: { Part?: { LastModified: string }[] };
}

const LISTS = new Set(["Contents", "Upload", "Part"]);

const parser = new XMLParser({
  parseTagValue: false,
  trimValues: false,
  // For numeric references, such as `&#39;`.
  htmlEntities: true,
  isArray: (name) => LISTS.has(name),
});

/** Gives nothing of a text that is no XML, such as a proxy's error page. */
export function parseAnswer(text: string): Partial<Answers> {
  try {
    return parser.parse(text) as Partial<Answers>;
  } catch {
    return {};
  }
}

export function completionOf(etags: readonly string[]): Buffer {
  const parts = etags.map((ETag, index) => ({ PartNumber: index + 1, ETag }));
  return Buffer.from(new XMLBuilder().build({ CompleteMultipartUpload: { Part: parts } }));
}
