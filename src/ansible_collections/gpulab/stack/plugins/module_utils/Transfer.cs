// Downloads, several at a time. C# 5.
using System;
using System.IO;
using System.Net;
using System.Threading;

//TypeAccelerator -Name GpulabTransfer -TypeName Transfer

namespace ansible_collections.gpulab.stack.plugins.module_utils.Transfer
{
    public static class Transfer
    {
        // Goes on from where the partial file ends.
        public static void Receive(HttpWebRequest request, string partial)
        {
            long have = File.Exists(partial) ? new FileInfo(partial).Length : 0;
            if (have > 0)
                request.AddRange(have);
            using (HttpWebResponse response = (HttpWebResponse)request.GetResponse())
            {
                FileMode mode = response.StatusCode == HttpStatusCode.PartialContent ? FileMode.Append : FileMode.Create;
                using (FileStream stream = File.Open(partial, mode, FileAccess.Write))
                    response.GetResponseStream().CopyTo(stream, 1 << 20);
            }
        }

        // One try for each file, and no new one after a failure. The caller checks each file, and tries again.
        public static void TryAll(HttpWebRequest[] requests, string[] partials, int atOnce)
        {
            int taken = -1;
            Thread[] threads = new Thread[atOnce];
            for (int number = 0; number < atOnce; number++)
            {
                threads[number] = new Thread(delegate()
                {
                    try
                    {
                        for (int next; (next = Interlocked.Increment(ref taken)) < requests.Length; )
                            Receive(requests[next], partials[next]);
                    }
                    catch (Exception)
                    {
                        Interlocked.Exchange(ref taken, requests.Length);
                    }
                });
                threads[number].Start();
            }
            foreach (Thread thread in threads)
                thread.Join();
        }
    }
}
