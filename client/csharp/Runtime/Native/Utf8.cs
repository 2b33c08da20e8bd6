using System;
using System.Text;

namespace Tickrelay.Native {
	// C strings. The default marshalling would use the system's code page on Windows.
	static class Utf8 {
		public static byte[] Terminated(string text, string parameter)
		{
			if (text == null)
				throw new ArgumentNullException(parameter);
			if (text.IndexOf('\0') >= 0)
				throw new ArgumentException("It contains a NUL character.", parameter);
			return Encoding.UTF8.GetBytes(text + '\0');
		}

		public static unsafe string Read(IntPtr terminated)
		{
			var text = (byte*)terminated;
			int length = 0;
			while (text[length] != 0)
				length++;
			return Encoding.UTF8.GetString(text, length);
		}
	}
}
