import { expect, test } from 'vitest';
import { onTestCloud } from '../engine/support.ts';
import { describeWithMoto } from '../support/services.ts';
import { dumpOf, linesWith, newKey } from './support.ts';

describeWithMoto('a secret in a record', () => {
  const site = onTestCloud({ env: { DIBS_SECRET_KEY: newKey() } });

  test('is masked when Route 53 quotes the change as it was sent', async () => {
    const params = { label: 'ZqDnsMarker!77', text: `ZqTxtMark"é${'密ZqTxtMark'.repeat(90)}` };
    const record = {
      type: 'dns-record',
      zone: 'zone',
      name: '${params.label}.example.com',
      recordType: 'TXT',
    };
    const spec = (value: string) => ({
      stack: 'shop',
      params: { label: { secret: true }, text: { secret: true } },
      resources: { zone: { type: 'hosted-zone', name: 'example.com' }, dns: { ...record, values: [value] } },
    });
    const built = await site.apply(spec('plain'), { params });
    const HostedZoneId = built.resources.find(({ key }) => key === 'zone')?.cloudId as string;
    const changed = await site.apply(spec('v=${params.text}'), { params });
    const { ResourceRecordSets } = await site.aws.route53.listResourceRecordSets({ HostedZoneId });
    const sent = ResourceRecordSets?.find(({ Type }) => Type === 'TXT');
    const message = `[Invalid change: name='${sent?.Name}', value='${sent?.ResourceRecords?.[0]?.Value}']`;
    expect(message).toMatch(/zqdnsmarker\\04177.*" ".*\\345/);

    site.aws.faults.fail('ChangeResourceRecordSets', { code: 'InvalidInput', message });
    const failed = await site.apply(spec('w=${params.text}'), { params });
    expect(failed.lastChange?.error).toContain(`name='****.example.com.', value='"v=****"'`);
    const said = JSON.stringify(
      [built, changed, failed, await site.log('shop'), await site.driftOf('shop')],
      null,
      1,
    );
    expect(linesWith(/zqdnsmarker|zqtxtmark|\\345\\+257/i, `${said}\n${await dumpOf(site.env)}`)).toEqual([]);
    await site.destroyToNothing('shop');
  });
});
