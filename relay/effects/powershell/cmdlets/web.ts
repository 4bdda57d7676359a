import { UNKNOWN } from '../../../base/unknown.ts';
import { NONE, type Value } from '../../value.ts';
import { runAs, type Site } from '../../windows/site.ts';
import type { Cmdlets, Use } from '../cmdlet.ts';
import { asText, type Items } from '../item.ts';
import { literalPaths } from './files.ts';

/** Every request is judged as curl's, so its answer counts as a download wherever it is run. */
export const request = (site: Site, urls: Items, options: readonly (Value | string)[] = NONE, body?: Value): Items => [
  { text: UNKNOWN, from: runAs(site, ['curl', ...options, ...urls.flatMap((url) => ['--url', url])], body).from },
];

function invokeRequest(use: Use): Items {
  const { get } = use;
  const each = (option: string, values: readonly (Value | string)[]): (Value | string)[] =>
    values.flatMap((value) => [option, value]);
  const method = get('method') ?? get('custommethod');
  const body = get('body') ?? use.input;
  const formFiles = [...(get('form')?.[0]?.properties?.values() ?? [])].flat().filter(({ type }) => type === 'file');
  const options = [
    ...each('-X', method ? [asText(method).text.toUpperCase()] : []),
    ...each('-o', literalPaths(get('outfile'), use)),
    ...each('-T', literalPaths([...(get('infile') ?? NONE), ...formFiles], use)),
    ...each('--data-raw', body ? [asText(body)] : []),
    ...(use.has('skipcertificatecheck') ? ['-k'] : []),
  ];
  return request(use, get('uri') ?? [{ text: UNKNOWN, from: NONE }], options, body && asText(body));
}

function transferBits(use: Use): Items {
  const [source = NONE, destination = NONE] = [use.get('source'), use.get('destination')];
  const isUpload = /^\w+:\/\//.test(asText(destination).text);
  const [file] = literalPaths(isUpload ? source : destination, use);
  return request(use, isUpload ? destination : source, file ? [isUpload ? '-T' : '-o', file] : ['-O']);
}

const REQUEST = `@Uri|Url= Method= CustomMethod= Body= Form= Headers= ContentType= OutFile= InFile= UseBasicParsing UserAgent=
  UseDefaultCredentials Credential= Authentication= Token= TimeoutSec|ConnectionTimeoutSeconds= OperationTimeoutSeconds= MaximumRedirection= MaximumRetryCount=
  RetryIntervalSec= Proxy= ProxyCredential= WebSession= SessionVariable= Certificate= CertificateThumbprint= SslProtocol= HttpVersion=
  TransferEncoding= StatusCodeVariable= ResponseHeadersVariable= SkipCertificateCheck SkipHttpErrorCheck SkipHeaderValidation PassThru Resume NoProxy`;

export const webCmdlets = (): Cmdlets => ({
  'Invoke-WebRequest iwr curl wget': { parameters: REQUEST, apply: invokeRequest },
  'Invoke-RestMethod irm': { parameters: REQUEST, apply: invokeRequest },
  'Start-BitsTransfer': {
    parameters: '@Source= @Destination= TransferType= Priority= DisplayName= Description= Asynchronous',
    apply: transferBits,
  },
  'Test-NetConnection tnc': {
    parameters: '@ComputerName= Port= InformationLevel=',
    apply: (use) => [runAs(use, ['nc', '-z', ...(use.get('computername') ?? NONE)])],
  },
  'Send-MailMessage': {
    parameters: '@To= @Subject= @Body= @SmtpServer= From= Attachments= Port= Credential= Cc= Bcc= UseSsl',
    apply: (use) =>
      request(
        use,
        use.get('smtpserver') ?? [{ text: UNKNOWN, from: NONE }],
        literalPaths(use.get('attachments'), use).flatMap((file) => ['-T', file]),
      ),
  },
});
