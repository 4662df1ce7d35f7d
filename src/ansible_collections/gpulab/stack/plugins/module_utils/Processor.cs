// What Windows PowerShell cannot tell. C# 5, which is all that its compiler takes.
using System.Runtime.InteropServices;

//TypeAccelerator -Name GpulabProcessor -TypeName Processor

namespace ansible_collections.gpulab.stack.plugins.module_utils.Processor
{
    public static class Processor
    {
        [DllImport("kernel32.dll")]
        static extern ulong GetEnabledXStateFeatures();

        public static bool HasAvx()
        {
            const ulong AvxState = 1 << 2;
            return (GetEnabledXStateFeatures() & AvxState) != 0;
        }
    }
}
