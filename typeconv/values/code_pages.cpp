#include "typeconv/values/code_pages.hpp"

#include <algorithm>
#include <cassert>

namespace rowcast::typeconv {
namespace {

// The differences are from ICU 72. tests/integration/test_charsets.py holds every code against the servers.
constexpr CodePage code_pages[] = {
    {"armscii8", Form::single_byte, "ISO-8859-1",
     "a1=2741 a2=a7 a3=589 a4=29 a5=28 a6=bb a7=ab a8=2014 a9=2e aa=55d ab-ac=2c ad=55f ae=2026 af=55c "
     "b0=55b b1=55e b2=531 b3=561 b4=532 b5=562 b6=533 b7=563 b8=534 b9=564 ba=535 bb=565 bc=536 bd=566 "
     "be=537 bf=567 c0=538 c1=568 c2=539 c3=569 c4=53a c5=56a c6=53b c7=56b c8=53c c9=56c ca=53d cb=56d "
     "cc=53e cd=56e ce=53f cf=56f d0=540 d1=570 d2=541 d3=571 d4=542 d5=572 d6=543 d7=573 d8=544 d9=574 "
     "da=545 db=575 dc=546 dd=576 de=547 df=577 e0=548 e1=578 e2=549 e3=579 e4=54a e5=57a e6=54b e7=57b "
     "e8=54c e9=57c ea=54d eb=57d ec=54e ed=57e ee=54f ef=57f f0=550 f1=580 f2=551 f3=581 f4=552 f5=582 "
     "f6=553 f7=583 f8=554 f9=584 fa=555 fb=585 fc=556 fd=586 fe=2019 ff=27"},
    {"ascii", Form::ascii, "US-ASCII"},
    {"big5", Form::big5, "windows-950-2000",
     "a145=2022 a14e=ff64 a15a=fffd a1c2=203e a1c3=fffd a1c5=fffd a1e3=223c a1f2=2641 a1f3=2609 a1fe=fffd "
     "a240=fffd a241=ff0f a242=ff3c a244=a5 a246-a247=a2 a2cc=fffd a2ce=fffd a3e1= c6a1=30fe c6a2-c6a3=309d "
     "c6a4=3005 c6a5-c6f7=3041 c6f8-c6fe=30a1 c740-c77e=30a8 c7a1-c7b0=30e7 c7b1-c7b2=414 c7b3=401 "
     "c7b4-c7ba=416 c7bb-c7cd=423 c7ce=451 c7cf-c7e8=436 c7e9-c7f2=2460 c7f3-c7fc=2474 f9dd-f9fe=",
     "fffd=a2ce"},
    {"cp1250", Form::single_byte, "ibm-5346_P100-1998", "81= 83= 88= 90= 98="},
    {"cp1251", Form::single_byte, "ibm-5347_P100-1998", "98="},
    {"cp1256", Form::single_byte, "ibm-5352_P100-1998", "8a= 8f= 98= 9a= 9f="},
    {"cp1257", Form::single_byte, "ibm-9449_P100-2002", "81= 83= 88= 8a= 8c= 90= 98= 9a= 9c= 9f="},
    {"cp850", Form::single_byte, "ibm-850_P100-1995"},
    {"cp852", Form::single_byte, "ibm-852_P100-1995", "aa=ac"},
    {"cp866", Form::single_byte, "ibm-866_P100-1995", "fc=207f fd=b2"},
    {"cp932", Form::shift_jis, "ibm-943_P15A-2003", "", "6661=fad7"},
    {"dec8", Form::single_byte, "ISO-8859-1",
     "a4= a6= a8=a4 ac-af= b4= b8= be= d0= d7=152 dd=178 de= f0= f7=153 fd=ff fe-ff="},
    {"eucjpms", Form::euc_jp, "euc-jp-2007",
     "f5a1-f5fe=e000 f6a1-f6fe=e05e f7a1-f7fe=e0bc f8a1-f8fe=e11a f9a1-f9fe=e178 faa1-fafe=e1d6 "
     "fba1-fbfe=e234 fca1-fcfe=e292 fda1-fdfe=e2f0 fea1-fefe=e34e 8fa2c3=ffe4 8ff3a1-8ff3b7= "
     "8ff3f3-8ff3fc=2170 8ff3fd-8ff3fe=2160 8ff4a1-8ff4a8=2162 8ff4a9=ff07 8ff4aa=ff02 8ff4ab=3231 "
     "8ff4ac=2116 8ff4ad=2121 8ff4ae=70bb 8ff4af=4efc 8ff4b0=50f4 8ff4b1=51ec 8ff4b2=5307 8ff4b3=5324 "
     "8ff4b4=fa0e 8ff4b5=548a 8ff4b6=5759 8ff4b7-8ff4b8=fa0f 8ff4b9=589e 8ff4ba=5bec 8ff4bb=5cf5 8ff4bc=5d53 "
     "8ff4bd=fa11 8ff4be=5fb7 8ff4bf=6085 8ff4c0=6120 8ff4c1=654e 8ff4c2=663b 8ff4c3=6665 8ff4c4=fa12 "
     "8ff4c5=f929 8ff4c6=6801 8ff4c7-8ff4c8=fa13 8ff4c9=6a6b 8ff4ca=6ae2 8ff4cb=6df8 8ff4cc=6df2 8ff4cd=7028 "
     "8ff4ce-8ff4cf=fa15 8ff4d0=7501 8ff4d1=7682 8ff4d2=769e 8ff4d3=fa17 8ff4d4=7930 8ff4d5-8ff4d8=fa18 "
     "8ff4d9=7ae7 8ff4da-8ff4db=fa1c 8ff4dc=7da0 8ff4dd=7dd6 8ff4de=fa1e 8ff4df=8362 8ff4e0=fa1f 8ff4e1=85b0 "
     "8ff4e2-8ff4e3=fa20 8ff4e4=8807 8ff4e5=fa22 8ff4e6=8b7f 8ff4e7=8cf4 8ff4e8=8d76 8ff4e9-8ff4eb=fa23 "
     "8ff4ec=90de 8ff4ed=fa26 8ff4ee=9115 8ff4ef-8ff4f0=fa27 8ff4f1=9592 8ff4f2=f9dc 8ff4f3=fa29 8ff4f4=973b "
     "8ff4f5=974d 8ff4f6=9751 8ff4f7-8ff4f9=fa2a 8ff4fa=999e 8ff4fb=9ad9 8ff4fc=9b72 8ff4fd=fa2d 8ff4fe=9ed1 "
     "8ff5a1-8ff5fe=e3ac 8ff6a1-8ff6fe=e40a 8ff7a1-8ff7fe=e468 8ff8a1-8ff8fe=e4c6 8ff9a1-8ff9fe=e524 "
     "8ffaa1-8ffafe=e582 8ffba1-8ffbfe=e5e0 8ffca1-8ffcfe=e63e 8ffda1-8ffdfe=e69c 8ffea1-8ffefe=e6fa"},
    {"euckr", Form::euc_kr, "windows-949-2000"},
    {"gb18030", Form::gb18030, "gb18030"},
    {"gb2312", Form::gb2312, "ibm-1383_P110-1999", "a3a7=ff07"},
    {"gbk", Form::gbk, "windows-936-2000"},
    {"geostd8", Form::single_byte, "ibm-5348_P100-1997",
     "81= 83= 88= 8a= 8c-90= 98-9a= 9c-9f= c0-c6=10d0 c7=10f1 c8-cd=10d7 ce=10f2 cf-d4=10dd d5=10f3 "
     "d6-e1=10e3 e2=10f4 e3-e4=10ef e5=10f5 e6-fc= fd=2116 fe-ff="},
    {"greek", Form::single_byte, "ibm-813_P100-1995", "a1=2bd a2=2bc b4=384 b7=b7"},
    {"hebrew", Form::single_byte, "ibm-5012_P100-1999", "af=203e"},
    {"hp8", Form::single_byte, "ibm-1051_P100-1995", "a0=a0 a9=2cb af=20a4 b0=af b3=b0 f3=b5 f6=2014"},
    {"keybcs2", Form::single_byte, "ibm-437_P100-1995",
     "80=10c 83=10f 85=10e 86=164 87=10d 88=11b 89=11a 8a=139 8b=cd 8c=13e 8d=13a 8f=c1 91=17e 92=17d 95=d3 "
     "96=16f 97=da 98=fd 9b=160 9c=13d 9d=dd 9e=158 9f=165 a4=148 a5=147 a6=16e a7=d4 a8=161 a9=159 aa=155 "
     "ab=154 e6=b5"},
    {"koi8r", Form::single_byte, "ibm-878_P100-1996"},
    {"koi8u", Form::single_byte, "ibm-1168_P100-2002", "95=2022"},
    {"latin1", Form::single_byte, "ibm-5348_P100-1997"},
    {"latin2", Form::single_byte, "ibm-912_P100-1995"},
    {"latin5", Form::single_byte, "ibm-920_P100-1995"},
    {"latin7", Form::single_byte, "ibm-921_P100-1995"},
    {"macce", Form::single_byte, "macos-29-10.2"},
    {"macroman", Form::single_byte, "macos-0_2-10.2", "f0=f8ff"},
    {"sjis", Form::shift_jis, "ibm-943_P15A-2003",
     "815f=5c 8160=301c 8161=2016 817c=2212 8191-8192=a2 81ca=ac 8740-879c= ed40-fc4b=", "5c=815f"},
    {"swe7", Form::single_byte, "US-ASCII",
     "40=c9 5b=c4 5c=d6 5d=c5 5e=dc 60=e9 7b=e4 7c=f6 7d=e5 7e=fc 7f="},
    {"tis620", Form::single_byte, "iso-8859_11-2001",
     "a0=fffd db=fffd dc=fffd dd=fffd de=fffd fc=fffd fd=fffd fe=fffd ff=fffd", "fffd=ff"},
    {"ujis", Form::euc_jp, "euc-jp-2007",
     "a1c0=5c a1c1=301c a1c2=2016 a1dd=2212 a1f1-a1f2=a2 a2cc=ac ada1-adfc= f5a1-f5fe=e000 f6a1-f6fe=e05e "
     "f7a1-f7fe=e0bc f8a1-f8fe=e11a f9a1-f9fe=e178 faa1-fafe=e1d6 fba1-fbfe=e234 fca1-fcfe=e292 "
     "fda1-fdfe=e2f0 fea1-fefe=e34e 8fa2b7=7e 8ff3a1-8ff3b7= 8ff5a1-8ff5fe=e3ac 8ff6a1-8ff6fe=e40a "
     "8ff7a1-8ff7fe=e468 8ff8a1-8ff8fe=e4c6 8ff9a1-8ff9fe=e524 8ffaa1-8ffafe=e582 8ffba1-8ffbfe=e5e0 "
     "8ffca1-8ffcfe=e63e 8ffda1-8ffdfe=e69c 8ffea1-8ffefe=e6fa"},
};

}  // namespace

const CodePage& code_page(std::string_view charset) {
  const CodePage* page = std::ranges::find(code_pages, charset, &CodePage::charset);
  assert(page != std::end(code_pages));
  return *page;
}

}  // namespace rowcast::typeconv
