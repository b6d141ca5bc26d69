<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="wood" tilewidth="16" tileheight="16" spacing="2" tilecount="12" columns="12">
 <image source="../art/tiles.png" width="214" height="16"/>
 <tile id="4" type="solid">
  <animation>
   <frame tileid="4" duration="600"/>
   <frame tileid="5" duration="600"/>
  </animation>
 </tile>
 <tile id="6" type="solid">
  <animation>
   <frame tileid="6" duration="600"/>
   <frame tileid="7" duration="600"/>
  </animation>
 </tile>
 <tile id="9" type="solid"/>
 <tile id="10" type="solid"/>
 <tile id="11" type="solid"/>
</tileset>
